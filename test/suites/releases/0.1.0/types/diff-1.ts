import { diff } from "stagewire/replay";

const { first, stages, summary } = await diff("runs/A", "runs/B", { ignore: ["took"] });
