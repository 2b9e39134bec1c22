// What `current()` gives inside a stage.
import { basename } from "node:path";
import { type Citation, isDigest, isPortableName, type NotRecorded, StagewireError } from "../../format/index.js";
import { messageOf } from "../../util/index.js";
import { checkFlag, checkText } from "../api/checks.js";
import { checkLabel } from "../api/labels.js";
import { NO_RELEASE, NO_STAGE } from "../api/no-stage.js";
import type { ChunkOptions, Current, FileOptions, Label, LabelOptions } from "../api/options.js";
import { badArgument, isObjectOrFunction, RecordError } from "../errors.js";
import type { OpenRun } from "../run/open-run.js";
import { dataProperty } from "../value/kinds.js";
import { snapshot } from "../value/snapshot.js";
import { fillSet } from "./bulk.js";
import { Facts } from "./facts.js";
import { fillFile } from "./file.js";
import type { DraftEntry } from "./part.js";
import type { CallResult } from "./result.js";
import { SERVE, ServedRequest, type Serving } from "./served.js";
import { SpanLists } from "./spans.js";

/** What `current()` gives in a run, but in none of its stages. */
export function currentOfRun(run: OpenRun): Current {
  return {
    ...NO_STAGE,
    runId: run.shownId,
    tag: (tags) => run.tag(tags),
    ticket: () => run.ticket(),
    secret: (secret) => run.secret(secret),
  };
}

export function currentOf(result: CallResult): Current & Serving {
  const { call } = result;
  const { contents } = call;
  const { run, parts, definition } = contents;

  /** What cannot be recorded is declared, and under `fail-closed` it throws as well. */
  function failed(error: unknown, declare: (reason: string) => void): void {
    const isStrict = error instanceof RecordError && error.code === "undeclared";
    declare(messageOf(error));
    if (run.settings.policy === "fail-open" && !isStrict) return;
    if (error instanceof StagewireError) throw error;
    throw new RecordError("write-failed", `${call.node} could not record: ${messageOf(error)}`, { cause: error });
  }

  function guarded<Args extends unknown[]>(
    side: NotRecorded["side"],
    name: string,
    method: (...args: Args) => void,
  ): (...args: Args) => void {
    return (...args) => {
      if (call.isDone) return run.warnOfLateUse(`current().${name}() was called after ${call.node} had been recorded`);
      try {
        method(...args);
      } catch (error) {
        failed(error, (reason) => contents.notRecorded.push({ side, name, reason }));
      }
    };
  }

  const spans = (): SpanLists => (contents.spans ??= new SpanLists(parts, run.secrets));

  /** The label of a set, or of a list of chunks or claims, defaults to that of the stage's result. */
  function listLabel(what: string, label: Label | undefined, moreKeys?: string[]): LabelOptions {
    const own = checkLabel(what, label, moreKeys);
    const { trust = definition.output.trust, withhold = definition.output.withhold } = own;
    return { ...own, trust, withhold };
  }

  function addFile(path: string, label: Label | FileOptions | undefined): DraftEntry {
    const checked = checkLabel("The label of file()", label, ["as", "keep"]);
    const { as = "input", keep } = isObjectOrFunction(label) ? (label as FileOptions) : {};
    if (as !== "input" && as !== "output") throw badArgument("The `as` of file()", '"input" or "output"', as);
    const digestOnly = checkFlag("The `keep` of file()", keep) === false;
    if (digestOnly && as === "output")
      throw badArgument("The `keep` of an output file", "true: every output is kept", keep);
    const name = basename(checkText("The path of file()", path));
    // A personal file is often named after its person.
    const part = parts.add(as, "file", checked.withhold ? "file" : name, checked);
    return Object.assign(part, { digestOnly });
  }

  function recordFile(part: DraftEntry, path: string): Promise<void> {
    const declare = (error: unknown): void => failed(error, (problem) => Object.assign(part, { problem }));
    try {
      const rest = fillFile(run, parts, part, path)?.catch(declare).finally(call.waitFor());
      // The record declares the failure. A promise that nobody awaits must not end the process.
      rest?.catch(() => {});
      if (rest) return rest;
    } catch (error) {
      declare(error);
    }
    return Promise.resolve();
  }

  return {
    ...currentOfRun(run),
    input: guarded("input", "input", (name, value, label) => {
      parts.addInput("value", checkText("An input's name", name), value, checkLabel("The label of input()", label));
    }),
    output: guarded("output", "output", (name, value, label) => {
      parts.addOutput("value", checkText("An output's name", name), value, checkLabel("The label of output()", label));
    }),
    // Not async: a failure is thrown at once, so that it fails the stage even if nobody awaits the promise.
    file(path, label) {
      let part: DraftEntry | undefined;
      guarded("input", "file", () => {
        part = addFile(path, label);
      })();
      return part ? recordFile(part, path) : Promise.resolve();
    },
    chunks: guarded("output", "chunks", (name, text, pieces, label) => {
      const checked = listLabel("The label of chunks()", label, ["document"]);
      const { document } = isObjectOrFunction(label) ? (label as ChunkOptions) : {};
      if (document !== undefined) checkText("The `document` of chunks()", document);
      const reason = spans().addChunks(checkText("The name of chunks()", name), text, pieces, checked, document);
      if (reason) contents.notRecorded.push({ side: "output", name: "chunks", reason });
    }),
    set: guarded("output", "set", (name, items, label) => {
      if (!isObjectOrFunction(items) || !(Symbol.iterator in items))
        throw badArgument("The items of set()", "an iterable", items);
      const part = parts.add("output", "set", checkText("A set's name", name), listLabel("The label of set()", label));
      fillSet(run, parts, part, items);
    }),
    claims: guarded("output", "claims", (claims, label) => {
      spans().addClaims(claims, listLabel("The label of claims()", label));
    }),
    assert: guarded("assertion", "assert", (facts, constants) => {
      contents.facts ??= new Facts(run.secrets);
      contents.facts.assert(facts, constants);
    }),
    from: guarded("edge", "from", (source) => {
      const citation = asCitation(source);
      const links = citation ? [] : run.lineage.find(source, () => snapshot(source, run.encoding).digest);
      const id = citation || links.length > 0 ? undefined : bareRunId(source);
      if (citation) contents.cites.push(citation);
      else if (id) contents.citesById.push(id);
      else if (links.length === 0) contents.notRecorded.push({ side: "edge", name: "from", reason: UNKNOWN_SOURCE });
      contents.declaredLinks.push(...links);
    }),
    boundary: guarded("assertion", "boundary", (kind, note = "the stage declared it") => {
      contents.addBoundary(checkText("A boundary's kind", kind), checkText("A boundary's note", note));
    }),
    hold: () => (call.isDone ? NO_RELEASE : result.hold()),
    [SERVE]: (head) => new ServedRequest(call, head),
  };
}

const UNKNOWN_SOURCE = "from() was given neither a result of this run nor a run's id";

/** The run id in `{ id }`, or in what `run` or `closed` gave. Any other object with an `id` is more likely a row than a run. */
function bareRunId(source: unknown): string | undefined {
  const id = isObjectOrFunction(source) && dataProperty(source, "id");
  if (typeof id !== "string" || !isPortableName(id) || dataProperty(source as object, "head")) return undefined;
  const keys = Object.keys(source as object);
  return keys.includes("dir") || keys.every((key) => key === "id" || key === "head") ? id : undefined;
}

function asCitation(source: unknown): Citation | undefined {
  if (!isObjectOrFunction(source)) return undefined;
  const [id, head] = [dataProperty(source, "id"), dataProperty(source, "head")];
  return typeof id === "string" && isPortableName(id) && isDigest(head) ? { id, head } : undefined;
}
