// Preloaded into a command. Ends its stderr with the most memory that it held.
import { writeSync } from "node:fs";

process.on("exit", () => writeSync(2, `\npeak KiB: ${process.resourceUsage().maxRSS}\n`));
