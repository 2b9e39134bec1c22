import { current, run, stage } from "stagewire";

const greet = stage("greet", (user: { surname: string; ssn: string }) => {
  current().secret(user.surname);
  return `Dear Dr ${user.surname}, we have ${user.ssn} on file.`;
});

await run({ stages: [greet], secrets: [process.env.LICENCE, /\b\d{3}-\d{2}-\d{4}\b/] }, () =>
  greet({ surname: "Zyx", ssn: "000-12-3456" }),
);
// The record holds: Dear Dr ***, we have *********** on file.
