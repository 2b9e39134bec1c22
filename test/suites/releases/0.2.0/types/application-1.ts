import { run, stage } from "stagewire";

const users = stage("users", () => ({
  sql: "select * from users",
  then: (resolve: (rows: string[]) => void) => resolve(["Ada"]),
}));

await run({ stages: [users] }, async () => {
  console.log(users().sql); // never runs: the result is a placeholder
  console.log(await users()); // the result is the rows
});
