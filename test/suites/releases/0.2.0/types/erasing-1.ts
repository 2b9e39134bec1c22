import { erase } from "stagewire/store";

const { erased } = await erase("runs", { before: new Date("2020-01-01"), reason: "retention policy", dryRun: true });
console.log(erased);
