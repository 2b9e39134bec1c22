import { exportRuns, sampleRuns, writeReport } from "stagewire/audit";

const { runs } = await sampleRuns("runs", { seed: "amber 7391", count: 25, out: "q3.zip" });
const folders = runs.filter(({ state }) => state === "included").map(({ id }) => `runs/${id}`);
await exportRuns(folders.slice(0, 1), { out: "first.zip" });
await writeReport(folders, { out: "q3.html", force: true });
