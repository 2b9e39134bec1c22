import { rederive, replay } from "stagewire/replay";

const { rows, summary } = await rederive("runs/words", "words.mjs");
const { value, error } = await replay("runs/words", "words.mjs", { ignore: ["luck"] });
