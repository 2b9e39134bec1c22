// Tests receipts. A receipt promises that its inputs and its pinned instrument give the same output bytes again (§4).
import { rmSync } from "node:fs";
import {
  byParent,
  inDependencyOrder,
  partsOf,
  pinCauses,
  type RecordedCall,
  recordedPinOf,
  stageCallsOf,
} from "../diff/index.js";
import type { OnProgress, Reader } from "../files/index.js";
import { CLOSING_STAGE, type Entry } from "../format/index.js";
import { readArguments, readValue, type StoredRun } from "../read/index.js";
import type { RederiveCode } from "./codes.js";
import { VENDOR_KEYS, withEnvironment } from "./environment.js";
import {
  assertModuleExists,
  type ExportedStage,
  exportedStages,
  type Hooks,
  hooksOf,
  loadExports,
  type UserCode,
} from "./module.js";
import { judgeReceipt, type ReceiptFinding, receiptNotRun } from "./receipt-verdict.js";
import { Reviver, whyUnusable } from "./recorded-values.js";
import { type CheckReport, checkReport } from "./report.js";
import { readClosed, scratchRun, streamOf, withScratchFolder } from "./scratch.js";
import { openOwnSource } from "./source.js";

/** How `rederive` rebuilds and encodes the application's own classes. */
export interface RederiveOptions extends Hooks {
  /** Called as the work goes on, with how much is done and how much there is. */
  onProgress?: OnProgress;
}

/** What `rederive` gives: whether each stage call gave the same bytes again, and a summary. */
export type RederiveReport = CheckReport<RederiveCode>;

interface RederiveContext extends Hooks {
  stages: Map<string, ExportedStage[]>;
  children: Map<string, RecordedCall[]>;
  dir: string;
}

/** Verifies a run, then calls each of its receipts again with the stages that `code` exports. */
export async function rederive(
  run: string | Reader,
  code: UserCode,
  options: RederiveOptions = {},
): Promise<RederiveReport> {
  assertModuleExists(code);
  const source = await openOwnSource(run);
  const calls = inDependencyOrder(stageCallsOf(source.run));
  // A receipt that makes HTTP calls needs its real API key, and dotenv would not overwrite a placeholder.
  const connects = calls.some((call) => isReceipt(call) && call.record.stagewire?.exchanges);
  const rows: RederiveReport["rows"] = [];
  const receiptRows: typeof rows = [];
  await withEnvironment(connects ? [] : VENDOR_KEYS, async () => {
    const exports = await loadExports(code);
    await withScratchFolder(async (dir) => {
      const context = { ...hooksOf(exports, options), stages: exportedStages(exports), children: byParent(calls), dir };
      for (const call of calls) {
        const row = { name: "rederive", subject: call.node, ...(await rederiveCall(call, context)) };
        rows.push(row);
        if (isReceipt(call)) receiptRows.push(row);
        options.onProgress?.(rows.length, calls.length);
      }
    });
  });
  for (const { stage, node, reason } of source.run.manifest?.gaps ?? []) {
    if (calls.some((call) => call.node === node)) continue;
    const finding = receiptNotRun("gap", `it has no whole record: ${reason}`);
    const row = { name: "rederive", subject: node ?? stage, ...finding };
    rows.push(row);
    if (mayBeReceipt(stage, source.run)) receiptRows.push(row);
  }
  const untested = receiptRows.filter(({ result }) => result === "NOT-RUN");
  return checkReport(source.citation, rows, untested);
}

/** For a call that has no record. Only the run's plan can say that its stage promises nothing. */
function mayBeReceipt(stage: string, { records }: StoredRun): boolean {
  const planned = records[0]?.record.stagewire?.plan?.stages.find(({ name }) => name === stage);
  return stage !== CLOSING_STAGE && planned?.pin?.rederivable !== "false";
}

function isReceipt({ record }: RecordedCall): boolean {
  return record.instrument.rederivable === "true";
}

async function rederiveCall(call: RecordedCall, context: RederiveContext): Promise<ReceiptFinding> {
  const obstacle = declaredRow(call, context) ?? (await unusablePart(call));
  if (obstacle) return obstacle;
  const { name } = call.record.stage;
  const named = context.stages.get(name) ?? [];
  if (named[0] === undefined) return receiptNotRun("stage-not-found", `the module exports no stage named ${name}`);
  const stage = named.find(({ pin }) => pinCauses(recordedPinOf(call), pin).length === 0);
  if (stage === undefined)
    return receiptNotRun("pin-changed", "its pin has changed", pinCauses(recordedPinOf(call), named[0].pin));

  const reviver = new Reviver(context.revive);
  const args = (await readArguments(call.run, call)).map((value) => reviver.revive(value));
  const items = call.record.outputs.find(({ role }) => role === "items");
  const wanted = items && (await streamUseOf(call, items));
  const { completion, closed } = await scratchRun({ dir: context.dir, encode: context.encode }, async () =>
    pull(await stage.call(args), wanted),
  );
  try {
    const again = stageCallsOf(await readClosed(closed)).find(({ node }) => node === name);
    if (again === undefined) return receiptNotRun("gap", "called again, the stage did not end");
    const finding = await judgeReceipt(call, again, completion, reviver);
    if (finding.result !== "FAIL" || !reviver.lacksState) return finding;
    const detail = "it came out otherwise, but an argument had private or hidden state that was not recorded";
    return receiptNotRun("placeholder", detail, finding.changes);
  } finally {
    rmSync(closed.dir, { recursive: true, force: true });
  }
}

/** NOT RUN if the call is no receipt, or holds a call that is no receipt and uses the network. */
function declaredRow(call: RecordedCall, { children }: RederiveContext): ReceiptFinding | undefined {
  if (!isReceipt(call)) {
    return receiptNotRun("declared", `a declared stage: ${call.record.instrument.rederivable_note ?? "not a receipt"}`);
  }
  const inside = new Set([call]);
  for (const outer of inside) for (const child of children.get(outer.node) ?? []) inside.add(child);
  const connecting = [...inside].find((inner) => !isReceipt(inner) && inner.record.stagewire?.exchanges);
  return (
    connecting && receiptNotRun("declared", `it calls ${connecting.node}, a declared stage that reaches the network`)
  );
}

async function unusablePart(call: RecordedCall): Promise<ReceiptFinding | undefined> {
  for (const { name, role, entry, lacking } of partsOf(call, "input").values()) {
    const flaw = role === "argument" && entry ? whyUnusable(entry, await readValue(call.run, call, entry)) : lacking;
    if (flaw) return receiptNotRun(flaw.code, `its input ${name} ${flaw.reason}`);
  }
  return undefined;
}

/** How much of a stream the application took: in bytes, or in items. */
interface StreamUse {
  count: number;
  ofBytes: boolean;
  toEnd: boolean;
}

async function streamUseOf(call: RecordedCall, items: Entry): Promise<StreamUse> {
  const ofBytes = items.recipe === "R1";
  const count = ofBytes ? Number(items.bytes) : ((await readValue(call.run, call, items)) as unknown[]).length;
  return { count, ofBytes, toEnd: items.partial === undefined || call.record.outcome.class !== "ok" };
}

/** Reads a stream as far as the run did. If the run read it all, one more item is tried, which would be a difference. */
async function pull(result: unknown, use: StreamUse | undefined): Promise<void> {
  const { count, ofBytes, toEnd } = use ?? { count: 0, ofBytes: false, toEnd: true };
  const stream = streamOf(result);
  if (stream === undefined) return;
  if (count === 0 && !toEnd) return void (await (stream as Partial<AsyncGenerator>).return?.(undefined));
  let taken = 0;
  for await (const item of stream) {
    taken += ofBytes && item instanceof Uint8Array ? item.length : 1;
    if (taken >= count + Number(toEnd)) break;
  }
}
