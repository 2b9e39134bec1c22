// The vectors hold one case for each reason code. These are the other ways to each, and what must still pass.
import { describe, expect, test } from "vitest";
import { answer, callStage, chunkStage, claimStage, load, setStage } from "../../../scripts/vectors/chains.js";
import { altered, forge, headOf, inFolders, sha256 } from "../../../scripts/vectors/forge.js";
import { memoryReader, ReadError, verify } from "../../../src/entry/verify.js";
import { openStore } from "../../../src/read/locate.js";
import { runIn } from "../../../src/read/store.js";
import { verifyLoneRun } from "../../../src/verify/lone-run.js";
import { check, codes, setting } from "../support.js";

const foreign = { foreign: true };
const linear = { foreign: true, manifest: setting("edges", undefined) };
const one = (stage, options?) => forge([{ ...load, ...stage }], options);
const set = (path, value, options?) => one({ edit: setting(path, value) }, options);
const second = (path, value, options?) =>
  forge([load, { ...answer, from: ["load"], edit: setting(path, value) }], options);
const output = (members) => one({ outputs: [{ name: "text", data: "a\n", ...members }] });
const edge = (members, from = ["load"]) =>
  forge([load, { ...answer, from, ours: { edges: [{ from: "load", basis: "declared", ...members }] } }]);
const gap = { stage: "load", reason: "the disk was full", node: "load#2" };
const close = { name: "stagewire.close" };
const onlyLoad = { declared: ["load"] };
const loop = (repeats) =>
  forge([{ name: "a" }, { name: "a", instance: "2", from: ["a"] }], {
    foreign: true,
    manifest: setting("declared_edges", [{ from: "a", to: "a", repeats }]),
  });
const hole = (gaps) =>
  forge(
    [
      load,
      { ...answer, edit: (record) => [setting("stage.index", "3")(record), setting("emission.gaps", gaps)(record)] },
    ],
    foreign,
  );
const keepsNone = (inRecord) =>
  altered(set("coverage.outputs_kept", inRecord, { foreign: true, manifest: setting("outputs_kept", "none") }), {
    "artifacts/01-load/text": "changed",
  });

const framed = (framing) =>
  forge([
    {
      ...callStage(),
      edit: (record, keep) => setting("stagewire.exchanges.0.response.framing", keep(Buffer.from(framing)))(record),
    },
  ]);

test.each([
  ["framing of another body", framed("6\r\n\r\n0\r\n\r\n"), "bad-exchange"],
  ["30 February", set("time.ended", "2026-02-30T00:00:00Z"), "bad-member"],
  [
    "an end a microsecond early",
    set("time", { started: "2026-01-01T00:00:00.000002Z", ended: "2026-01-01T00:00:00.000001+00:00" }),
    "time-reversed",
  ],
  ["a refusal without its reason", set("outcome", { class: "refused" }), "outcome-unexplained"],
  [
    "a digest in capitals",
    set(
      "inputs",
      [{ name: "a", digest: sha256("").toUpperCase(), bytes: "0", media_type: "", trust_class: "model-generated" }],
      foreign,
    ),
    "bad-member",
  ],
  ["a format that is no record's", set("format", "receipt/0.3"), "bad-member"],
  ["a stage name with #", forge([{ name: "a#2" }]), "bad-node"],
  ["names that differ by normalisation", forge([{ name: "e\u0301" }, { name: "é" }]), "bad-node"],
  [
    "two records of one call",
    forge([
      { ...load, ours: { call: "1" } },
      { ...answer, ours: { call: "1" } },
    ]),
    "bad-node",
  ],
  ["an edge with another digest", second("inputs.1.digest", sha256("")), "bad-edge"],
  ["an edge with another length", second("inputs.1.bytes", "1"), "bad-edge"],
  ["an edge to no record", second("inputs.1.name", "receipt:none", linear), "unresolved-reference"],
  ["an edge that no input cites", edge({}, []), "bad-edge"],
  ["an edge from an input that is not there", edge({ input: "none" }), "bad-edge"],
  ["an open edge to nothing", edge({ from: "stream", open: "true" }), "unresolved-reference"],
  ["a record that is its own parent", one({ ours: { parent: "load" } }), "unresolved-reference"],
  ["a loop that is not declared to repeat", loop(undefined), "undeclared-edge"],
  ["a hole in the indices without a gap", hole([]), "bad-index"],
  [
    "stages out of their declared order, without edges",
    forge([answer, load], { ...linear, declared: ["load", "answer"] }),
    "bad-coverage",
  ],
  ["an optional stage that is not declared", one({}, { ...foreign, optional: ["other"] }), "bad-coverage"],
  [
    "an emitting list that forgets a stage",
    forge([load, { ...answer, edit: setting("coverage.emitting_stages", ["answer"]) }], { declared: [] }),
    "bad-coverage",
  ],
  ["declared stages that change", second("coverage.declared_stages", ["answer"]), "bad-coverage"],
  [
    "complete with a boundary",
    set("coverage.boundaries", [{ kind: "database", name: "load" }], foreign),
    "false-completeness",
  ],
  [
    "complete with a gap",
    set("emission.gaps", [{ index: "1", ...gap }], { manifest: setting("gaps", [{ index: "1", ...gap }]) }),
    "false-completeness",
  ],
  ["complete with an undeclared stage", second("coverage.completeness", "complete", onlyLoad), "false-completeness"],
  ["complete with nothing declared", set("coverage.completeness", "complete", { declared: [] }), "false-completeness"],
  ["a later record with another plan", second("instrument.manifest_digest", sha256("")), "plan-mismatch"],
  ["no plan", set("stagewire.plan", undefined), "plan-mismatch"],
  ["an optional stage that the plan requires", set("coverage.optional_stages", ["load"]), "plan-mismatch"],
  ["a record after the closing record", forge([load, close, answer], { declared: ["load", "answer"] }), "bad-member"],
  [
    "a later record without our member",
    second("stagewire", undefined, { manifest: setting("stagewire", undefined) }),
    "bad-member",
  ],
  ["two outputs of one name", one({ outputs: [load.outputs[0], load.outputs[0]] }), "bad-member"],
  ["an output that poses as an edge", output({ role: "edge" }), "bad-member"],
  ["an output kept where others do not look", output({ file: "kept/elsewhere" }), "bad-member"],
  [
    "an input with neither a file nor kept: false",
    one({ inputs: [{ name: "a", data: "a", file: undefined }] }),
    "missing-member",
  ],
  [
    "a run's input that is gone",
    set("stagewire.input", {
      name: "input",
      digest: sha256(""),
      bytes: "0",
      media_type: "",
      trust_class: "model-generated",
      recipe: "R2",
      file: "kept/gone",
    }),
    "missing-file",
  ],
  [
    "a manifest that waives our outputs",
    altered(one({}, { manifest: setting("outputs_kept", "none") }), {}),
    "manifest-mismatch",
  ],
  [
    "a manifest that hides a recovery",
    forge([load, { ...close, ours: { recovered: "true" } }], {
      ...onlyLoad,
      manifest: setting("stagewire.recovered", undefined),
    }),
    "manifest-mismatch",
  ],
  ["a manifest that says anchored", one({}, { manifest: setting("anchor.state", "anchored") }), "manifest-mismatch"],
  [
    "a manifest that lists a file twice",
    one({}, { manifest: ({ chain }) => chain.push(chain[0]) }),
    "manifest-mismatch",
  ],
  [
    "a manifest with a duplicate key",
    altered(one({}), { "MANIFEST.json": (json) => json.replace("{", '{"chain":[],') }),
    "duplicate-key",
  ],
  [
    "a manifest with a byte-order mark",
    altered(one({}), { "MANIFEST.json": (json) => `\uFEFF${json}` }),
    "byte-order-mark",
  ],
  ["outputs_kept: none in the manifest alone", keepsNone(undefined), "artifact-changed"],
  [
    "another writer's output that leaves the folder",
    set("outputs.0.name", "../../MANIFEST.json", foreign),
    "unsafe-path",
  ],
  ["R4 that is not canonical", output({ data: '{"b":"","a":""}', recipe: "R4" }), "wrong-recipe"],
  ["R2 that is not UTF-8", output({ data: Uint8Array.of(0xff), recipe: "R2" }), "wrong-recipe"],
  ["an original of another text", output({ normalised: "true", original: Buffer.from("b\r\n") }), "wrong-recipe"],
  ["a cut beyond the bytes", output({ data: "**", cuts: [{ start: "0", end: "3", reason: "secret" }] }), "bad-cut"],
  [
    "a head's cut that is not cut",
    forge([callStage({ request: { head_cuts: [{ start: "0", end: "3", reason: "secret" }] } })]),
    "bad-cut",
  ],
  ["a body with cuts called exact", forge([callStage({ body: { cuts: [{ reason: "secret" }] } })]), "bad-exchange"],
  ["a decoded body called exact", forge([callStage({ response: { decoded: "true" } })]), "bad-exchange"],
  ["a withheld body called exact", forge([callStage({ request: { no_body: "withheld" } })]), "bad-exchange"],
  ["a body that is no entry", forge([callStage({ response: { body: "other" } })]), "bad-exchange"],
  ["a response to a failed call", forge([callStage({ state: "failed" })]), "bad-exchange"],
  ["a status that is not the head's", forge([callStage({ status: "500" })]), "bad-exchange"],
  [
    "framing that is gone",
    forge([callStage({ response: { framing: { digest: sha256(""), bytes: "0", recipe: "R7", file: "kept/gone" } } })]),
    "missing-file",
  ],
  ["a chunk of a parent that is not in the record", forge([{ ...chunkStage(), inputs: [] }]), "unresolved-reference"],
  [
    "a chunk beyond its parent",
    forge([chunkStage([{ parent: sha256(load.outputs[0].data), start: "99", end: "99", digest: sha256("") }])]),
    "span-mismatch",
  ],
  ["a set with another count", forge([setStage({ leaves: "4" })]), "set-mismatch"],
  ["a set with other content", forge([setStage({ content: "abbccx" })]), "set-mismatch"],
  ["a set with more content than items", forge([setStage({ content: "abbcccd" })]), "set-mismatch"],
  ["totals asserted that the claims deny", forge([claimStage({ asserted: { supported: "2" } })]), "claim-totals"],
  ["an unchecked claim without its reason", forge([claimStage({ reason: "" })]), "missing-member"],
])("fails %s", async (_, files, code) => {
  expect(codes(await check(files))).toEqual([code]);
});

test.each([
  ["framing with an extension and a trailer", framed("2;a=b\r\n\r\n03\r\n\r\n0\r\nface: 1\r\n\r\n")],
  ["a leap second", set("time", { started: "2016-12-31T23:59:60Z", ended: "2017-01-01T01:00:00+01:00" })],
  [
    "a preview record that ends before it starts",
    set("time.ended", "2020-01-01T00:00:00Z", { foreign: true, version: "0.0-preview" }),
  ],
  ["assertions that need no constants", set("assertions", { undeclared: ["policy"] }, foreign)],
  ["a parent that comes later", forge([{ ...load, ours: { parent: "answer" } }, answer])],
  ["a parent that is a gap", one({ ours: { parent: gap.node }, gaps: [gap] })],
  ["a loop that is declared to repeat", loop("true")],
  ["another writer's hole at a gap", hole([{ index: "2", ...gap }])],
  ["outputs_kept: none in the manifest and every record", keepsNone("none")],
  ["an original that normalises to the text", output({ normalised: "true", original: Buffer.from("\uFEFFa\r\n") })],
  [
    "an indented manifest",
    altered(one({}), { "MANIFEST.json": (json) => `${JSON.stringify(JSON.parse(json), null, 2)}\r\n` }),
  ],
  ["a file manager's litter", altered(one({}), { "receipts/._01-load.json": "", "artifacts/.DS_Store": "" })],
])("passes %s", async (_, files) => {
  const report = await check(files);
  expect(codes(report)).toEqual([]);
  expect(report.summary.result).toBe("PASS");
});

test("a check that failed, or was cut short, has no PASS row", async () => {
  const passed = async (files) =>
    (await check(files)).rows.filter((row) => row.result === "PASS").map((row) => row.name);
  expect(await passed(second("prev", sha256("")))).not.toContain("links");
  const unreadable = await passed(second("inputs", null));
  expect(["links", "coverage", "closure", "completeness"].filter((name) => unreadable.includes(name))).toEqual([]);
});

test("originality is NOT RUN once for each unanchored record", async () => {
  const { rows } = await check(forge([load, answer]));
  expect(rows.filter((row) => row.name === "originality")).toMatchObject([
    { result: "NOT-RUN", subject: "receipts/01-load.json" },
    { result: "NOT-RUN", subject: "receipts/02-answer.json" },
  ]);
});

test("lists where bytes entered, and not what an earlier stage produced", async () => {
  const { rows } = await check(forge([{ ...load, inputs: [{ name: "path", data: "a.md" }] }, answer, callStage()]));
  expect(rows.filter((row) => row.name === "sources").map((row) => row.detail)).toEqual([
    '"load": input path (externally-sourced, 4 bytes)',
    '"call": response from https://api.example (externally-sourced, 5 bytes)',
  ]);
});

test("a later version of our member is named as not examined", async () => {
  const report = await check(set("stagewire", { version: "3" }, { manifest: setting("stagewire.version", "3") }));
  expect(report.summary.result).toBe("PASS");
  expect(report.rows.find((row) => row.code === "unexamined-member").detail).toContain('"stagewire"');
});

test.each([
  ["CRLF", (text) => text.replaceAll("\n", "\r\n"), "line-endings", /CRLF/],
  ["a mark", (text) => `\uFEFF${text}`, "byte-order-mark", /byte-order mark/],
  ["a newline", (text) => `${text}\n`, "final-newline", /added a line break/],
  ["no last newline", (text) => text.trimEnd(), "final-newline", /removed/],
  ["all at once", (text) => `\uFEFF${text}\n`.replaceAll("\n", "\r\n"), "line-endings", /CRLF.*mark.*line break/],
])("an artifact saved with %s fails with that cause", async (_, save, code, cause) => {
  const { rows } = await check(altered(one({}), { "artifacts/01-load/text": save }));
  expect(rows.filter((row) => row.result === "FAIL")).toMatchObject([{ code, detail: expect.stringMatching(cause) }]);
});

describe("require", () => {
  const optional = { declared: ["load", "answer"], optional: ["answer"] };
  const digestOnly = one({ inputs: [{ name: "weights", data: "w", file: undefined, kept: "false" }] });

  test.each([
    ["complete", "a skipped stage", one({}, { declared: ["load", "answer"] }), "incomplete"],
    ["complete", "no declared stages", one({}, { declared: [] }), "incomplete"],
    ["complete", "a gap beside a skipped optional stage", one({ gaps: [gap] }, optional), "incomplete"],
    ["complete", "an undeclared stage beside one", forge([load, { name: "extra" }], optional), "incomplete"],
    [
      "complete",
      "a recovery beside one",
      forge([load, { ...close, ours: { recovered: "true" } }], optional),
      "incomplete",
    ],
    ["artifacts", "a file kept by its digest alone", digestOnly, "artifact-not-kept"],
    ["artifacts", "outputs_kept: none", keepsNone("none"), "artifact-not-kept"],
    ["signed", "no signature", one({}), "signature-required"],
    ["anchored", "no anchor", one({}), "anchor-required"],
  ])("%s fails %s, which passes without it", async (requirement, _, files, code) => {
    expect((await check(files)).summary.result).toBe("PASS");
    expect(codes(await check(files, { require: [requirement] }))).toEqual([code]);
  });

  test("complete forgives a skipped optional stage", async () => {
    const report = await check(one({}, optional), { require: ["complete", "artifacts"] });
    expect(report).toMatchObject({ summary: { result: "PASS" }, run: { complete: true } });
  });

  test("an unknown requirement is an error", async () => {
    await expect(check(one({}), { require: ["sigend"] })).rejects.toMatchObject({ code: "bad-requirement" });
  });
});

describe("an unclosed run", () => {
  const unclosed = (changes?) =>
    altered(forge([load, answer]), { "MANIFEST.json": null, "OPEN.jsonl": "", ...changes });

  test.each([
    ["with whole records", unclosed()],
    ["with a torn last record", unclosed({ "receipts/02-answer.json": (json) => json.slice(0, 100) })],
    ["with no record yet", altered(new Map(), { "OPEN.jsonl": "" })],
    ["whose parent is still running", altered(one({ ours: { parent: "outer" } }), { "MANIFEST.json": null })],
  ])("%s is not verified, and fails a gate", async (_, files) => {
    const report = await check(files);
    expect(report.summary.result).toBe("NOT-RUN");
    expect(codes(report, "NOT-RUN")).toContain("unclosed");
    expect(codes(await check(files, { require: ["complete"] }))).toEqual(["unclosed"]);
  });

  test("still fails for a changed record", async () => {
    const files = unclosed({ "receipts/01-load.json": (json) => json.replace("1.0.0", "1.0.1") });
    expect(codes(await check(files))).toEqual(["broken-link"]);
  });
});

describe("a citation", () => {
  const ingest = forge([load, answer], { id: "ingest" });
  const query = (member = "cites") => {
    const citation = { id: "ingest", head: headOf(ingest) };
    return one({ ours: { [member]: member === "cites" ? [citation] : citation } }, { id: "query" });
  };
  const rowsWith = async (runs, files = query()) => {
    const store = await openStore(memoryReader(inFolders(runs)));
    const { rows } = await verifyLoneRun(runIn(memoryReader(files), store), {});
    return rows.filter((row) => row.name === "citations").map((row) => row.code ?? row.result);
  };

  test.each([
    ["the run", { ingest }, "PASS"],
    ["other runs only", { other: ingest }, "citation-not-held"],
    ["the run, written again", { ingest: forge([load], { id: "ingest" }) }, "citation-mismatch"],
    [
      "the head over an edited record",
      { ingest: altered(ingest, { "receipts/01-load.json": "{}" }) },
      "citation-mismatch",
    ],
    [
      "the head without the first record",
      { ingest: forge([load, answer], { id: "ingest", manifest: ({ chain }) => chain.shift() }) },
      "citation-mismatch",
    ],
    ["a broken manifest", { ingest: altered(ingest, { "MANIFEST.json": "{" }) }, "citation-mismatch"],
  ])("in a store that holds %s", async (_, runs, outcome) => {
    expect(await rowsWith(runs)).toEqual([outcome]);
  });

  test("of a replayed run is checked alike", async () => {
    expect(await rowsWith({ ingest }, query("replay_of"))).toEqual(["PASS"]);
  });

  test("cannot name a path", async () => {
    expect(codes(await check(one({ ours: { cites: [{ id: "../ingest", head: sha256("") }] } })))).toEqual([
      "bad-member",
    ]);
  });
});

test.each([
  ["unreadable", "NOT-RUN", "unreadable"],
  ["left-out", "PASS", "artifact-not-kept"],
])("an artifact that the reader calls %s makes the run %s", async (cause, result, code) => {
  const reader = memoryReader(one({}));
  const read = (path, most) =>
    path.startsWith("artifacts/") ? Promise.reject(new ReadError(cause, "no")) : reader.read(path, most);
  const report = await verify({ ...reader, read });
  expect(report.summary.result).toBe(result);
  expect(codes(report, "NOT-RUN")).toContain(code);
});

test("what is no path, Blob or Reader is an error", async () => {
  await expect(verify({ dir: "runs/a" })).rejects.toMatchObject({ code: "bad-source" });
  await expect(verify("runs/a", { require: "complete" })).rejects.toMatchObject({ code: "bad-requirement" });
});

test("a changed file that two records name fails once", async () => {
  const reused = { ...answer, inputs: [{ ...load.outputs[0], file: "artifacts/01-load/text" }] };
  const { summary } = await check(altered(forge([load, reused]), { "artifacts/01-load/text": "other" }));
  expect(summary.fail).toBe(1);
});
