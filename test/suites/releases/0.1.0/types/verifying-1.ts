import { verify } from "stagewire/verify";

const { rows, summary, run } = await verify("runs/RUN_ID", { require: ["complete"] });
for (const row of rows) if (row.result === "FAIL") console.error(row.code, row.subject, row.detail);
console.log(summary.result, run?.head);
