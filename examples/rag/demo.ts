// npm run demo -- --docs DIR "a question"

import { type RunOptions, run } from "stagewire";
import { STAND_IN_MODEL, type StandIn, startStandIn } from "../shared/stand-in.ts";
import { readFolder } from "./folder.ts";
import { readIndex } from "./ingest-run.ts";
import { type Options, readOptions, USAGE } from "./options.ts";
import pipeline, { stagesFor } from "./pipeline.ts";
import { describe, describeError } from "./report.ts";
import { SIGNATURE_HEADERS } from "./stages/6-external-call.ts";
import type { Input } from "./types.ts";

async function record(input: Input, dir: string) {
  const options: RunOptions<Input> = {
    dir,
    input,
    inputLabel: "externally-sourced",
    stages: stagesFor(input),
    policy: "fail-closed",
    keep: { headers: SIGNATURE_HEADERS },
    // A run that was refused or failed is evidence too, and this is called for it as well.
    onClose(closed) {
      if (closed.error) fail(closed.error, 1);
      const next = input.query ? "`npx stagewire report RUN` leads from the answer to its documents. " : "";
      if (closed.head) process.once("beforeExit", () => console.log(`\n${next}The run is in:\n${closed.dir}`));
    },
  };
  if (input.corpus && input.corpus.files.length > 200) console.error(`Ingesting ${input.corpus.files.length} files…`);
  try {
    const { value } = await run(options, pipeline);
    console.log(describe(input, value));
  } catch (error) {
    fail(error, 1);
  }
}

async function inputFor(
  { docs, store, index, chunkSize, question, topK, model, temperature }: Options,
  standIn: StandIn,
): Promise<Input> {
  const depositor = process.env.USER ?? process.env.USERNAME ?? "unknown";
  const source = index
    ? { index: await readIndex(index) }
    : { corpus: { ...readFolder(docs, store), depositor, chunkSize } };
  if (question === undefined) return source;
  const query = {
    question,
    topK,
    registry: `${standIn.baseURL}/status`,
    baseURL: model ? process.env.OPENAI_BASE_URL || "https://api.openai.com/v1" : standIn.baseURL,
    parameters: { model: model ?? STAND_IN_MODEL, temperature, standIn: !model },
  };
  return { ...source, query };
}

function fail(error: unknown, exitCode: number) {
  console.error(describeError(error));
  process.exitCode = exitCode;
}

let standIn: StandIn | undefined;
try {
  const options = readOptions(process.argv.slice(2));
  if (options === "help") {
    console.log(USAGE);
  } else {
    standIn = await startStandIn(options.standIn);
    await record(await inputFor(options, standIn), options.store);
  }
} catch (error) {
  fail(error, 2);
} finally {
  standIn?.close();
}
