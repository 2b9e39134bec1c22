// Hand-built runs: valid ones, tampered ones, and one for each reason code of the chain's own checks.
import { fails, passes, unverified, withCodes } from "./expected.js";
import { altered, forge, headOf, inFolders, root, sha256 } from "./forge.js";

const TEXT = "Größe: 3 m.\nPreis: 5 €.\n";
const slice = (start, end) => Buffer.from(TEXT).subarray(start, end);
const span = (start, end) => ({
  parent: sha256(TEXT),
  start: String(start),
  end: String(end),
  digest: sha256(slice(start, end)),
});
const SPANNED = { unit: "utf8-byte", recipe: "R3" };
const text = { name: "text", data: TEXT };

export function chunkStage(spans = [span(0, 13), span(14, 27)]) {
  const chunks = spans.map((one, i) => ({ ...one, sequence: String(i) }));
  return { name: "chunk", inputs: [text], outputs: [{ name: "chunks", role: "chunks", data: { ...SPANNED, chunks } }] };
}

export function setStage({ items = ["a", "bb", "ccc"], content = items.join(""), ...merkle } = {}) {
  const list = items.map((item) => ({ digest: sha256(item), bytes: String(item.length), recipe: "R2" }));
  const stated = { root: root(items.map(sha256)), leaves: String(items.length), odd_leaf: "promote", recipe: "R5" };
  const set = { name: "set", role: "set", data: { items: list }, content: Buffer.from(content) };
  return { name: "index", outputs: [{ ...set, merkle: { ...stated, ...merkle } }] };
}

const TOTALS = { supported: "1", contradicted: "0", "couldn't-check": "1" };

export function claimStage({ totals = TOTALS, asserted = totals, reason = "no passage" } = {}) {
  const claims = [
    { text: "It costs 5 €.", result: "supported", span: span(14, 27) },
    { text: "It is red.", result: "couldn't-check", reason },
  ];
  return {
    name: "check",
    inputs: [text],
    outputs: [{ name: "claims", role: "claims", data: { ...SPANNED, claims, totals, derivation: "counted" } }],
    edit: (record) => Object.assign(record.assertions, { claim_totals: { ...asserted } }),
  };
}

export function callStage({ body = {}, request = {}, response = {}, ...exchange } = {}) {
  const head = "GET /answer HTTP/1.1\r\nhost: api.example\r\nauthorization: ******\r\n\r\n";
  const start = head.indexOf("*");
  const head_cuts = [{ start: String(start), end: String(start + 6), reason: "header:authorization" }];
  const exact = { head_form: "wire", body_exact: "true" };
  const whole = {
    transport: "undici",
    method: "GET",
    url: "https://api.example/answer",
    started: "2026-01-01T00:00:00.010Z",
    ended: "2026-01-01T00:00:00.200Z",
    status: "200",
    state: "complete",
    request: { ...exact, head, head_cuts, no_body: "empty", ...request },
    response: { ...exact, head: "HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\n", body: "response", ...response },
  };
  const outputs = [{ name: "response", role: "response", data: Buffer.from("hello"), recipe: "R7", ...body }];
  return { name: "call", outputs, ours: { exchanges: [{ ...whole, ...exchange }] } };
}

export const load = { name: "load", outputs: [text] };
export const answer = { name: "answer", inputs: [text], outputs: [{ name: "answer", data: { price: "5" } }] };
const sameBytes = {
  from: ["load"],
  ours: { edges: [{ from: "load", basis: "equal-bytes", input: "text", output: "text" }] },
};

/** A run with one of everything that is checked. */
export const everything = () =>
  forge([load, { ...chunkStage(), ...sameBytes }, setStage(), callStage(), claimStage()], { id: "everything" });

const pair = (options) => forge([load, answer], options);
const one = (stage, options) => forge([{ ...load, ...stage }], options);
const edited = (edit) => one({ edit });
const rewritten = (text) => one({ text });
const set = (member, changes) => edited((record) => Object.assign(record[member], changes));
const [FIRST, SECOND, TEXT_FILE] = ["receipts/01-load.json", "receipts/02-answer.json", "artifacts/01-load/text"];
const closing = (ours) => ({ name: "stagewire.close", ours });

function citing(head) {
  const ingest = one({}, { id: "ingest" });
  const query = one({ ours: { cites: [{ id: "ingest", head: head ?? headOf(ingest) }] } }, { id: "query" });
  return { ingest, query };
}

export const VALID = {
  chain: passes("Two records, linked, with their artifacts.", pair(), "unanchored", "unsigned"),
  everything: passes("An edge, chunks, a set, an HTTP exchange with a cut, and claims.", everything()),
  "other-writer": passes("A 0.1 run with nothing of stagewire's.", pair({ foreign: true, version: "0.1" })),
  preview: passes(
    "0.0-preview has no rule against listing a stage as emitting before its turn.",
    forge([{ ...load, edit: (record) => record.coverage.emitting_stages.push("answer") }, answer], {
      foreign: true,
      version: "0.0-preview",
    }),
  ),
  citation: passes("A store in which one run cites another by id and head.", inFolders(citing())),
};

function truncated() {
  const cut = (manifest) =>
    Object.assign(manifest, { chain: [manifest.chain[0]], chain_head: manifest.chain[0].digest });
  return pair({ manifest: cut });
}

const otherVersion = (record) => Object.assign(record.instrument, { version: "1.0.1" });

export const TAMPERED = {
  "record-edited": fails(
    "The first record was edited.",
    altered(pair(), { [FIRST]: (json) => json.replace("1.0.0", "1.0.1") }),
    "record-changed",
    "broken-link",
  ),
  "record-and-manifest-edited": fails(
    "The first record was edited, and the manifest given its new digest.",
    (() => {
      const first = forge([{ ...load, edit: otherVersion }, answer]).get(FIRST);
      return altered(pair({ manifest: ({ chain }) => Object.assign(chain[0], { digest: sha256(first) }) }), {
        [FIRST]: first,
      });
    })(),
    "broken-link",
  ),
  "artifact-edited": fails(
    "One digit of an output was changed.",
    altered(pair(), { [TEXT_FILE]: (text) => text.replace("5", "6") }),
    "artifact-changed",
  ),
  "first-record-dropped": fails(
    "The first record was deleted, and taken out of the manifest.",
    altered(pair({ manifest: ({ chain }) => chain.shift() }), { [FIRST]: null }),
    "broken-link",
    "bad-index",
    "bad-coverage",
  ),
  "tail-hidden": fails("The manifest was cut short to hide the last record.", truncated(), "unlisted-record"),
};

/** By the reason code that each must give. A FAIL gives no other. */
const FAILURES = {
  "missing-file": ["An output's file is gone.", altered(one(), { [TEXT_FILE]: null })],
  "unsafe-path": ["A kept input lies outside the folder.", one({ inputs: [{ ...text, file: "../text" }] })],
  "too-large": ["A record is one byte over 64 MiB.", new Map([...one(), [FIRST, { repeat: " ", times: 2 ** 26 + 1 }]])],
  "bad-utf8": ["A record is in Latin-1.", rewritten((json) => Buffer.from(json.replace("beside", "é"), "latin1"))],
  "bad-json": ["A record lacks its last brace.", rewritten((json) => json.slice(0, -1))],
  "too-deep": [
    "A member nests 513 levels.",
    rewritten((json) => `${json.slice(0, -1)},"z":${"[".repeat(512)}${"]".repeat(512)}}`),
  ],
  "duplicate-key": [
    "A record has two outcomes.",
    rewritten((json) => `${json.slice(0, -1)},"outcome":{"class":"ok"}}`),
  ],
  "json-number": ["An assertion is a JSON number.", set("assertions", { score: 500 })],
  "not-canonical": ["A record is indented.", rewritten((json) => JSON.stringify(JSON.parse(json), null, 1))],
  "byte-order-mark": ["An editor marked a record.", altered(pair(), { [FIRST]: (json) => `\uFEFF${json}` })],
  "line-endings": [
    "A checkout converted an output.",
    altered(one(), { [TEXT_FILE]: (lf) => lf.replaceAll("\n", "\r\n") }),
  ],
  "final-newline": ["An editor ended a record's line.", altered(pair(), { [SECOND]: (json) => `${json}\n` })],

  "missing-member": ["`inputs` is absent, which is not the same as empty.", edited((record) => delete record.inputs)],
  "bad-member": ["`rederivable` is a boolean.", set("instrument", { rederivable: true })],
  "self-digest": [
    "A record has a `receipt_id`.",
    edited((record) => Object.assign(record, { receipt_id: sha256("") })),
  ],
  "time-without-zone": ["`started` has no zone.", set("time", { started: "2026-01-01T00:00:00" })],
  "time-reversed": [
    "`ended` reads later, but is in another zone.",
    set("time", { ended: "2026-01-01T00:30:00+01:00" }),
  ],
  "instrument-unpinned": ["The instrument's version is blank.", set("instrument", { version: "" })],
  "missing-constants": ["`constants` is empty.", set("assertions", { constants: {}, hits: "3" })],
  "bad-trust-class": ["An output is `trusted`.", one({ outputs: [{ ...text, trust_class: "trusted" }] })],
  "outcome-unexplained": ["An error has no body.", set("outcome", { class: "error", status: "503", origin: "vendor" })],
  "anchor-undeclared": ["The anchor has no state.", set("anchor", { state: undefined })],

  "record-changed": [
    "The manifest lists another digest.",
    pair({ manifest: ({ chain }) => Object.assign(chain[0], { digest: sha256("") }) }),
  ],
  "broken-link": [
    "`prev` is wrong.",
    forge([load, { ...answer, edit: (record) => Object.assign(record, { prev: sha256("") }) }]),
  ],
  "bad-index": ["The only record has index 2.", set("stage", { index: "2" })],
  "wrong-run": ["A record has another run's id.", edited((record) => Object.assign(record, { run_id: "other" }))],
  "wrong-head": [
    "The head is the first record.",
    pair({ manifest: (m) => Object.assign(m, { chain_head: m.chain[0].digest }) }),
  ],
  "manifest-mismatch": [
    "The manifest drops a gap that a record declares.",
    one({ gaps: [{ stage: "load", reason: "the disk was full" }] }, { manifest: (manifest) => delete manifest.gaps }),
  ],
  "unlisted-record": ["A record was put beside the chain.", altered(one(), { [SECOND]: pair().get(SECOND) })],

  "false-completeness": [
    "`complete` with a declared stage missing.",
    one(
      { edit: ({ coverage }) => Object.assign(coverage, { completeness: "complete" }) },
      { declared: ["load", "answer"] },
    ),
  ],
  "bad-coverage": [
    "A stage is listed as emitting before it has.",
    forge([{ ...load, edit: (record) => record.coverage.emitting_stages.push("answer") }, answer]),
  ],
  "bad-node": ["A repeat has no instance.", forge([load, load])],
  "bad-edge": [
    "An edge rests on equal bytes that differ.",
    forge([load, { ...answer, ...sameBytes, inputs: [{ ...text, data: "other" }] }]),
  ],
  "undeclared-edge": [
    "An edge is not among `declared_edges`.",
    forge([load, { ...answer, from: ["load"] }], {
      foreign: true,
      manifest: (m) => Object.assign(m, { declared_edges: [] }),
    }),
  ],
  "unresolved-reference": ["A nested call's parent has no record and no gap.", one({ ours: { parent: "outer" } })],

  "artifact-changed": ["An output's stated length is wrong.", one({ outputs: [{ ...text, bytes: "1" }] })],
  "wrong-recipe": ["R2 text holds a CRLF.", one({ outputs: [{ ...text, data: "a\r\n" }] })],
  "config-mismatch": [
    "The settings are not those that were digested.",
    one({ ours: { config: { topK: { $n: "3" } } } }),
  ],
  "plan-mismatch": ["The plan is not the one that was digested.", one({ ours: { plan: { stages: [] } } })],
  "bad-cut": [
    "A cut still holds its bytes.",
    one({ outputs: [{ ...text, cuts: [{ start: "0", end: "2", reason: "secret" }] }] }),
  ],
  "bad-exchange": ["A partial body is called exact.", forge([callStage({ body: { partial: "aborted" } })])],
  "span-mismatch": ["A chunk's offsets count UTF-16 units.", forge([chunkStage([{ ...span(0, 13), end: "11" }])])],
  "set-mismatch": [
    "A root was made by doubling the odd leaf.",
    forge([setStage({ root: root(["a", "bb", "ccc", "ccc"].map(sha256)) })]),
  ],
  "claim-totals": [
    "A claim that could not be checked is counted as supported.",
    forge([claimStage({ totals: { ...TOTALS, supported: "2", "couldn't-check": "0" } })]),
  ],
  "citation-mismatch": ["The store holds the cited run with another head.", inFolders(citing(sha256("")))],
};

const LONG = { repeat: "a", times: 2 ** 22 + 1 };
const absent = { side: "input", name: "patient", reason: "asked for" };

/** By the reason code of a row that each must have as NOT RUN. */
const UNCHECKED = {
  "not-evidence": unverified("A folder of other things.", altered(new Map(), { "notes.txt": "hello" })),
  "unknown-version": unverified("A later major version.", one({}, { version: "1.0" })),
  "not-examined": unverified(
    "A record of a later major version, in a chain that we read.",
    edited((record) => Object.assign(record, { format: "stage-receipt/1.0" })),
  ),
  unclosed: unverified("A run without its manifest.", altered(pair(), { "MANIFEST.json": null })),
  "unexamined-member": passes(
    "A later minor version, with a new member.",
    one({ edit: (record) => Object.assign(record, { energy: "3 J" }) }, { foreign: true, version: "0.99" }),
  ),
  "unlisted-file": passes("An artifact that no record covers.", altered(one(), { "artifacts/02-extra/text": "hello" })),
  "single-record": passes("One record by itself.", one().get(FIRST)),
  incomplete: passes("A declared stage never ran.", one({}, { declared: ["load", "answer"] })),
  recovered: passes(
    "A run closed after a crash.",
    forge([load, closing({ recovered: "true" })], { declared: ["load"] }),
  ),
  "artifact-not-kept": passes(
    "Another writer's run without artifacts.",
    altered(one({}, { foreign: true }), { [TEXT_FILE]: null }),
  ),
  "artifact-too-large": passes(
    "R2 text one byte over 4 MiB.",
    new Map([...one({ outputs: [{ ...text, data: LONG.repeat.repeat(LONG.times) }] }), [TEXT_FILE, LONG]]),
  ),
  withheld: passes("A withheld input.", one({ ours: { withheld: [absent] } })),
  "not-recorded": passes("An input that could not be encoded.", one({ ours: { not_recorded: [absent] } })),
  placeholder: passes(
    "A result that holds a Proxy.",
    one({ outputs: [{ name: "rows", data: { $placeholder: "proxy" }, placeholders: "1" }] }),
  ),
  cut: passes(
    "A secret was cut from a result.",
    one({ outputs: [{ name: "text", data: "key ****", cuts: [{ start: "4", end: "8", reason: "secret" }] }] }),
  ),
  "late-secret": passes(
    "A secret was learned after it was written.",
    forge([load, closing({ late_secrets: [TEXT_FILE] })], { declared: ["load"] }),
  ),
  "body-unsearched": passes(
    "A body in an unknown coding.",
    forge([callStage({ response: { unsearched: "its coding" } })]),
  ),
  "citation-not-held": passes("A run without the run that it cites.", citing().query),
  "citation-without-head": passes("A run cites another by its id alone.", one({ ours: { cites_by_id: ["ingest"] } })),
};

const sourced = (vector) => ({ ...vector, require: ["sourced"] });

/** A store whose ingest has only the first line of the text as a chunk, and whose claim is on the second. */
function claimOutsideChunks() {
  const stage = chunkStage([span(0, 13)]);
  Object.assign(stage.outputs[0], { document: "true" }).data.document = { name: "sizes.txt", version: sha256(TEXT) };
  return inFolders({ ingest: forge([stage], { id: "ingest" }), query: forge([claimStage()], { id: "query" }) });
}

export const REASONS = withCodes({
  "claim-unsourced": sourced(fails("A claim lies in no chunk of a document.", claimOutsideChunks())),
  "sources-unknown": sourced(unverified("A claim, and no ingest at hand.", forge([claimStage()]))),
  "no-claims": sourced(unverified("Sources are required of a run that makes no claim.", one())),
  ...Object.fromEntries(Object.entries(FAILURES).map(([code, [about, files]]) => [code, fails(about, files)])),
  ...UNCHECKED,
});
