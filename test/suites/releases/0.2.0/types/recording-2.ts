import { current, run } from "stagewire";

await run({ tags: { tenant: "acme" } }, () => {
  current().tag({ user: "u-17" });
  console.log(current().runId);
});
