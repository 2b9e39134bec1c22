// The least that a synchronous writer of the same files can do: no validation, no redaction, no async context, no
// atomic rename, and members already in canonical order. Its runs pass the verifier.
import { hash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";

const digest = (data) => `sha256:${hash("sha256", data)}`;
const EMPTY = digest("{}");
const ANCHOR = { reason: "a record is written before any anchor exists", state: "unanchored" };

let runs = 0;
let open;

export function wrap(name, fn) {
  return async (input) => {
    const started = new Date().toISOString();
    const result = await fn(input);
    write(name, started, Buffer.from(input), Buffer.from(result));
    return result;
  };
}

/** Without `whole`, a stage costs one folder and two files, and nothing else is written. */
export async function trace(work, names, store, whole = true) {
  const id = `run-${++runs}`;
  const dir = `${store}/${id}`;
  for (const folder of whole ? ["", "/receipts", "/artifacts", "/kept"] : ["", "/receipts", "/artifacts"]) {
    mkdirSync(dir + folder);
  }
  open = { id, dir, names, whole, chain: [], stored: new Set() };
  await work();
  if (!whole) return;
  const { chain } = open;
  const format = "stage-receipt-chain/0.3";
  const manifest = { anchor: ANCHOR, chain, chain_head: chain.at(-1).digest, format, run_id: id };
  writeFileSync(`${dir}/MANIFEST.json`, JSON.stringify(manifest));
}

function write(name, started, input, result) {
  const { dir, chain, stored } = open;
  const index = String(chain.length + 1);
  const stem = `${index.padStart(2, "0")}-${name}`;
  const entries = [entry("input", input), entry("result", result)];
  if (open.whole && !stored.has(entries[0].digest)) writeFileSync(`${dir}/kept/${entries[0].digest.slice(7)}`, input);
  stored.add(entries[1].digest);
  mkdirSync(`${dir}/artifacts/${stem}`);
  writeFileSync(`${dir}/artifacts/${stem}/result`, result);
  const bytes = Buffer.from(JSON.stringify(record(name, index, started, entries)));
  const file = `receipts/${stem}.json`;
  writeFileSync(`${dir}/${file}`, bytes);
  chain.push({ digest: digest(bytes), file, index, stage: name });
}

function entry(name, bytes) {
  const trust_class = "externally-sourced";
  return { bytes: String(bytes.length), digest: digest(bytes), media_type: "text/plain", name, trust_class };
}

function record(name, index, started, [input, output]) {
  const { id, names, chain } = open;
  const emitted = names.slice(0, chain.length + 1);
  return {
    anchor: ANCHOR,
    assertions: { constants: { value_encoding: "utf-8" } },
    coverage: {
      boundaries: [],
      completeness: emitted.length === names.length ? "complete" : "incomplete",
      declared_stages: names,
      emitting_stages: emitted,
    },
    emission: { gaps: [], policy: "fail-closed" },
    format: "stage-receipt/0.3",
    inputs: [input],
    instrument: {
      config_digest: EMPTY,
      id: name,
      kind: "function",
      manifest_digest: EMPTY,
      rederivable: "false",
      version: "1",
    },
    outcome: { class: "ok" },
    outputs: [output],
    prev: chain.at(-1)?.digest ?? null,
    run_id: id,
    stage: { index, name },
    time: { ended: new Date().toISOString(), started },
  };
}
