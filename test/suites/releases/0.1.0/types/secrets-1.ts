import { run, stage } from "stagewire";

const lookUp = stage("look-up", (email: string) => ({ email, plan: "basic" }), {
  inputs: [{ name: "email", trust: "externally-sourced", withhold: true }],
  output: { trust: "operator-authored", withhold: true },
});

await run({ stages: [lookUp], input: "someone@example.org", inputLabel: { withhold: true } }, lookUp);
