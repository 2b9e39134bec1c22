import { erase, seal } from "stagewire/store";

const { head, broken } = await seal("runs");
const { erased } = await erase("runs", { before: new Date("2020-01-01"), reason: "retention policy", dryRun: true });
console.log(head, broken, erased);
