import { readPolicy, verify } from "stagewire/verify";

const policy = await readPolicy("models: [gpt-4.1*]\nstages: [guard]");
const { summary, runs = [] } = await verify("runs", { policy });
console.log(summary.result, runs.filter(({ rules }) => rules.models !== "PASS"));
