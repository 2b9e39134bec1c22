import {
  detailStage,
  findStage,
  nearestJson,
  openToShow,
  type RawChoice,
  rawBytes,
  runText,
  SIDES,
  stageText,
  summarizeRun,
} from "../../view/index.js";
import { defineCommand, type ExitCode, type FlagValues, JSON_FLAG, UsageError } from "../command.js";
import { print, printJson } from "../terminal.js";
import { writeRaw } from "../views/show-raw.js";

const FLAGS = {
  full: { type: "boolean", help: "Shorten no value and no list" },
  raw: { type: "boolean", help: "Write the stage's HTTP exchanges as the socket carried them" },
  exchange: { type: "string", value: "N", help: "With --raw: only this exchange, from 1" },
  side: { type: "string", value: "SIDE", help: "With --raw: only the request, or only the response" },
  json: JSON_FLAG,
} as const;

export default defineCommand({
  summary: "Print a run's stages, or one stage's values and HTTP exchanges.",
  operands: ["RUN", "[STAGE]"],
  flags: FLAGS,
  examples: [
    "stagewire show runs/RUN_ID",
    "stagewire show runs/RUN_ID generate",
    "stagewire show runs/RUN_ID 'search#2' --json",
    "stagewire show runs/RUN_ID generate --raw --exchange 1 --side response > response.http",
  ],
  async run([location, stage], flags) {
    const choice = rawChoice(stage, flags);
    const run = await openToShow(location as string);
    const report = <T extends { problems: string[] }>(
      shown: T,
      text: (shown: T, full: boolean) => string,
    ): ExitCode => {
      if (flags.json) printJson(nearestJson(shown));
      else print(text(shown, flags.full ?? false));
      return shown.problems.length > 0 ? 1 : 0;
    };
    if (stage === undefined) return report(await summarizeRun(run), runText);
    const stored = findStage(run, stage);
    return choice ? writeRaw(await rawBytes(run, stored, choice)) : report(await detailStage(run, stored), stageText);
  },
});

function rawChoice(stage: string | undefined, flags: FlagValues<typeof FLAGS>): RawChoice | undefined {
  const { raw, exchange, json } = flags;
  if (!raw && (exchange ?? flags.side) === undefined) return undefined;
  if (!raw) throw new UsageError("--exchange and --side go with --raw.");
  if (stage === undefined) throw new UsageError("--raw needs a STAGE. `stagewire show RUN` lists them.");
  if (json) throw new UsageError("--raw writes bytes, so it does not go with --json.");
  if (exchange !== undefined && !/^[1-9]\d*$/.test(exchange)) throw new UsageError("--exchange takes a number from 1.");
  const side = SIDES.find((name) => name === flags.side);
  if (side !== flags.side) throw new UsageError("--side takes request or response.");
  return { exchange: exchange === undefined ? undefined : Number(exchange), side };
}
