// What a replay calls the pipeline with: the run's input, or the request that `stagewire/server` recorded.
import { partsOf, ReplayError } from "../diff/index.js";
import { isServed, readInput, readValue, type StoredRecord, type StoredRun } from "../read/index.js";
import { mayNameCredential } from "../redact/index.js";
import { listed } from "../util/index.js";
import type { ReplayCode } from "./codes.js";
import { VOLATILE_HEADERS } from "./network/match.js";
import { whyUnusable } from "./recorded-values.js";
import type { ReplayRow } from "./report.js";

export interface PipelineInput {
  value?: unknown;
  /** The value was decoded from the run, so its class instances have still to be revived. */
  isRecorded?: boolean;
  /** Why there is no value. */
  obstacle?: ReplayRow;
  /** What the value lacks, which may be why a replay fails. */
  caveat?: ReplayRow;
  hasSuppliedCredential?: boolean;
}

const row = (code: ReplayCode, detail: string): ReplayRow => ({ result: "NOT-RUN", name: "input", code, detail });
const blocked = (code: ReplayCode, detail: string): PipelineInput => ({ obstacle: row(code, detail) });

export interface InputOptions {
  input?: unknown;
  headers?: HeadersInit;
  /** The headers are for a whole store, so each goes only to the requests that had it. */
  isStore?: boolean;
}

export async function pipelineInputOf(run: StoredRun, options: InputOptions): Promise<PipelineInput> {
  const served = servedRecord(run);
  if (options.headers && !options.isStore && (served === undefined || "input" in options)) {
    const message = "Headers can be supplied only to the recorded request of a run that stagewire/server made.";
    throw new ReplayError("bad-option", message);
  }
  if ("input" in options) return { value: options.input };
  if (!served && run.manifest?.gaps?.some(({ node }) => node === "request") && !hasInput(run))
    return blocked("not-recorded", "the run's request was not recorded, as when its process dies before it answers");
  return served ? recordedRequest(run, served, options) : recordedInput(run);
}

const hasInput = ({ records }: StoredRun): boolean => records[0]?.record.stagewire?.input !== undefined;

async function recordedInput(run: StoredRun): Promise<PipelineInput> {
  const { input, withheld, not_recorded } = run.records[0]?.record.stagewire ?? {};
  if (withheld?.some(({ side }) => side === "run-input")) return blocked("withheld", "the run's input is withheld");
  const isUnrecorded = not_recorded?.some(({ side }) => side === "run-input");
  if (isUnrecorded) return blocked("not-recorded", "the run's input was not recorded");
  const value = await readInput(run);
  const flaw = input && whyUnusable(input, value);
  // A cut secret does no harm: its stars match the same cut in the recorded requests.
  if (flaw && flaw.code !== "cut") return blocked(flaw.code, `the run's input ${flaw.reason}`);
  return { value, isRecorded: true };
}

export function servedRecord({ records }: StoredRun): StoredRecord | undefined {
  return records.find(({ record }) => isServed(record));
}

/** Rebuilds the `Request`. A header whose value was cut is left out, unless it is in `supplied`. */
async function recordedRequest(run: StoredRun, stored: StoredRecord, options: InputOptions): Promise<PipelineInput> {
  const supplied = checkedHeaders(options.headers);
  const parts = [...partsOf(stored, "input").values()];
  const [head, body] = ["argument", "items"].map((wanted) => parts.find(({ role }) => role === wanted));
  if (head?.entry === undefined || body?.lacking) {
    const isWithheld = stored.record.stagewire?.withheld?.some(({ side }) => side === "input");
    if (isWithheld) return blocked("withheld", "the run's request is withheld");
    return blocked("not-recorded", "the run's request was not recorded");
  }
  const recorded = (await readValue(run, stored, head.entry)) as {
    method: string;
    url: string;
    headers: Record<string, string>;
  };
  if (options.isStore)
    for (const name of [...supplied.keys()]) if (!Object.hasOwn(recorded.headers, name)) supplied.delete(name);
  const [headers, cut] = [new Headers(supplied), [] as string[]];
  for (const [name, value] of Object.entries(recorded.headers)) {
    if (supplied.has(name)) continue;
    if (!head.entry.cuts || !/^[*, ]+$/.test(value)) headers.set(name, value);
    else if (!VOLATILE_HEADERS.test(name)) cut.push(name);
  }
  const bytes = body?.entry && ((await readValue(run, stored, body.entry)) as Uint8Array<ArrayBuffer>);
  // A compressed body from which a secret was cut is stored decompressed, so these headers no longer fit it.
  if (body?.entry?.cuts && headers.has("content-encoding"))
    for (const name of ["content-encoding", "content-length"]) headers.delete(name);
  const { method, url } = recorded;
  const value = new Request(url, { method, headers, body: /^(GET|HEAD)$/.test(method) ? undefined : bytes });
  const lacking = `the request was made without ${listed(cut)}, whose values were cut. Supply those that matter with --header`;
  const hasSuppliedCredential = [...supplied.keys()].some((name) => mayNameCredential(name));
  return { value, hasSuppliedCredential, caveat: cut.length > 0 ? row("cut", lacking) : undefined };
}

function checkedHeaders(headers: HeadersInit | undefined): Headers {
  try {
    return new Headers(headers);
  } catch {
    // The original error is not passed on, because it quotes the value, which may be a secret.
    throw new ReplayError("bad-option", "A header to supply has a name or a value that HTTP does not allow.");
  }
}

/** The response of a server's run, as it was recorded: secrets and most header values are cut. */
export async function responseOf(run: StoredRun): Promise<Response | undefined> {
  const stored = servedRecord(run);
  const parts = stored ? [...partsOf(stored, "output").values()] : [];
  const [head, body] = ["result", "items"].map((wanted) => parts.find(({ role }) => role === wanted)?.entry);
  if (!stored || !head) return undefined;
  const { status, headers } = (await readValue(run, stored, head)) as { status: number; headers: HeadersInit };
  if (!(status >= 200 && status <= 599)) return undefined;
  const hasBody = body && ![204, 205, 304].includes(status);
  const bytes = hasBody ? ((await readValue(run, stored, body)) as Uint8Array<ArrayBuffer>) : undefined;
  return new Response(bytes, { status, headers });
}

/** Not `instanceof`, since Hono's Node server replaces the global class when it loads. */
export function isRequest(value: unknown): value is Request {
  return Object.prototype.toString.call(value) === "[object Request]";
}
