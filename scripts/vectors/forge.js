// Builds runs by hand, as files in memory, with any fault wanted. It shares no code with the recorder or the verifier,
// so a vector that the verifier passes is a second reading of the format.
import { createHash } from "node:crypto";

export const sha256 = (bytes) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;

export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  keys.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)}}`;
}

export function root(leaves) {
  if (leaves.length <= 1) return leaves[0] ?? sha256("");
  const raw = (digest) => Buffer.from(digest.slice("sha256:".length), "hex");
  const pairs = leaves.filter((_, i) => i % 2 === 0).map((left, i) => [left, leaves[2 * i + 1]]);
  return root(pairs.map(([left, right]) => (right ? sha256(Buffer.concat([raw(left), raw(right)])) : left)));
}

const UNANCHORED = { state: "unanchored", reason: "anchors lie beside the chain" };
const MEDIA_TYPES = { R2: "text/plain", R4: "application/json" };
const nodeOf = ({ name, instance }) => (instance ? `${name}#${instance}` : name);

/**
 * A stage is `{ name, instance?, inputs?, outputs?, from?, gaps?, ours?, edit? }`. An entry is `{ name, data, ...members }`,
 * where `data` is a string (R2), bytes (R1) or JSON (R4). `edit` changes a record (and may `keep` more bytes), and `manifest` the manifest, before
 * it is digested, so that the chain itself stays whole. With `foreign`, nothing of stagewire's is added.
 */
export function forge(stages, options = {}) {
  const { id = "vector", foreign = false, version = "0.3", optional } = options;
  const declared = options.declared ?? [...new Set(stages.map((stage) => stage.name))];
  const plan = { stages: declared.map((name) => ({ name, optional: optional?.includes(name) ? "true" : undefined })) };
  const files = new Map();
  const written = new Map();
  const [chain, edges, gaps, boundaries, emitting] = [[], [], [], [], new Set()];

  function keep(data, file) {
    const recipe = typeof data === "string" ? "R2" : data instanceof Uint8Array ? "R1" : "R4";
    const bytes = Buffer.from(recipe === "R4" ? canonical(data) : data);
    const digest = sha256(bytes);
    const path = file ?? `kept/${digest.slice("sha256:".length)}`;
    if (file || !foreign) files.set(path, bytes);
    return { digest, bytes: String(bytes.length), recipe, file: path };
  }

  function entry({ name, data, content, original, ...members }, role, folder) {
    const { digest, bytes, ...where } = keep(data, folder && `${folder}/${name}`);
    const media_type = MEDIA_TYPES[where.recipe] ?? "application/octet-stream";
    const ours = { ...where, role, content: content && keep(content), original: original && keep(original) };
    return { name, digest, bytes, media_type, trust_class: "externally-sourced", ...(!foreign && ours), ...members };
  }

  function edge(from, to) {
    edges.push({ from, to });
    const entry = { name: `receipt:${from}`, ...written.get(from), media_type: "application/json" };
    return { ...entry, trust_class: "operator-authored", ...(!foreign && { recipe: "R6", role: "edge" }) };
  }

  stages.forEach((stage, i) => {
    const { name, instance, inputs = [], outputs = [], from = [] } = stage;
    const index = String(i + 1);
    const stem = `${index.padStart(2, "0")}-${name.replace(/[^a-z]/g, "_")}`;
    const ownGaps = (stage.gaps ?? []).map((gap) => ({ index, ...gap }));
    gaps.push(...ownGaps);
    boundaries.push(...ownGaps.map((gap) => ({ kind: "gap", name: gap.stage, note: gap.reason })));
    if (name !== "stagewire.close") emitting.add(name);
    const whole =
      declared.length > 0 && declared.length === emitting.size && declared.every((one) => emitting.has(one));
    const record = {
      format: `stage-receipt/${version}`,
      run_id: id,
      stage: { index, name, instance },
      prev: chain.at(-1)?.digest ?? null,
      time: { started: "2026-01-01T00:00:00.000Z", ended: "2026-01-01T00:00:00.250Z" },
      instrument: {
        id: name,
        kind: "function",
        version: "1.0.0",
        config_digest: sha256("{}"),
        manifest_digest: sha256(canonical(plan)),
        rederivable: "false",
      },
      inputs: [...inputs.map((one) => entry(one, "argument")), ...from.map((node) => edge(node, nodeOf(stage)))],
      outputs: outputs.map((one) => entry(one, "result", `artifacts/${stem}`)),
      assertions: { constants: { encoding: "stagewire-value/1" } },
      outcome: { class: "ok" },
      coverage: {
        declared_stages: [...declared],
        emitting_stages: [...emitting],
        optional_stages: optional,
        boundaries: [...boundaries],
        completeness: whole && boundaries.length === 0 && !stage.ours?.recovered ? "complete" : "incomplete",
      },
      emission: { policy: "fail-closed", gaps: ownGaps },
      anchor: { ...UNANCHORED },
      digest_source: version === "0.3" ? "emitter" : undefined,
    };
    const recipes = { config_digest: "R4", manifest_digest: "R4", prev: "R6" };
    if (!foreign) record.stagewire = { version: "1", config: {}, recipes, ...(i === 0 && { plan }), ...stage.ours };
    stage.edit?.(record, keep);
    const bytes = Buffer.from(stage.text?.(canonical(record)) ?? canonical(record));
    const file = `receipts/${stem}.json`;
    files.set(file, bytes);
    written.set(nodeOf(stage), { digest: sha256(bytes), bytes: String(bytes.length) });
    chain.push({ index: record.stage?.index ?? index, stage: name, instance, file, digest: sha256(bytes) });
  });

  const manifest = {
    format: `stage-receipt-chain/${version}`,
    run_id: id,
    chain,
    chain_head: chain.at(-1).digest,
    anchor: { ...UNANCHORED },
    edges,
    gaps: gaps.length > 0 ? gaps : undefined,
    outputs_kept: version === "0.3" ? "all" : undefined,
    stagewire: foreign ? undefined : { version: "1", recovered: stages.at(-1).ours?.recovered },
  };
  options.manifest?.(manifest);
  return files.set("MANIFEST.json", Buffer.from(canonical(manifest)));
}

/** A copy of `files` in which each named file is changed by its function, set to its text, or, for `null`, removed. */
export function altered(files, changes) {
  const copy = new Map(files);
  for (const [path, change] of Object.entries(changes)) {
    if (change === null) copy.delete(path);
    else copy.set(path, Buffer.from(typeof change === "function" ? change(String(files.get(path))) : change));
  }
  return copy;
}

/** Several runs as the files of a store. */
export function inFolders(runs) {
  return new Map(
    Object.entries(runs).flatMap(([id, files]) => [...files].map(([path, bytes]) => [`${id}/${path}`, bytes])),
  );
}

export const headOf = (files) => JSON.parse(files.get("MANIFEST.json")).chain_head;

/** A change for `altered` that sets members of a canonical file. */
export const withMembers = (members) => (json) => canonical({ ...JSON.parse(json), ...members });
