// Adds the vectors that `vectors/` does not have yet, and never touches one that it has. Build the package first.
// Usage: node scripts/vectors/add.js [FOLDER]
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { archiveVectors, encryptionReasons } from "./archives.js";
import { REASONS, TAMPERED, VALID } from "./chains.js";
import { writeFiles } from "./files.js";
import { inFolders } from "./forge.js";
import { openKit } from "./kit.js";
import { memberVectors } from "./members.js";
import { provenanceVectors } from "./provenance.js";
import { PURE } from "./pure.js";
import { releaseVectors } from "./release.js";
import { SOURCE_REASONS, sourceVectors } from "./sources.js";
import { storeVectors } from "./stores.js";

const project = resolve(import.meta.dirname, "../..");
const folder = resolve(process.argv[2] ?? join(project, "vectors"));
const { version } = JSON.parse(readFileSync(join(project, "package.json"), "utf8"));

/** Outside ASCII only as escapes, so that no editor or terminal can show or save it wrongly. */
const ascii = (json) => json.replace(/[^\n -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
const jsonFile = (value) => ascii(`${JSON.stringify(value, null, 2)}\n`);

function extend(list, vectors, write = (vector) => vector) {
  const path = join(folder, list);
  const known = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).vectors : [];
  const added = vectors.filter(({ id }) => !known.some((vector) => vector.id === id)).map(write);
  const lines = [...known, ...added].map((vector) => `  ${JSON.stringify(vector)}`).join(",\n");
  writeFiles(folder, [[list, ascii(`{"format":"stagewire-vectors/1","vectors":[\n${lines}\n]}\n`)]]);
  console.log(`${list}: ${known.length} kept, ${added.length} added`);
}

function bundled(content) {
  if (content.times) return content;
  return isUtf8(content) ? String(content) : { base64: content.toString("base64") };
}

/** Writes a vector's files, and gives its entry of the index. */
function store({ id, about, files, kind = "folder", path = id, roots, identity, keys, ...judged }) {
  const { require, policy, in_browser, result, fail, not_run } = judged;
  const write = (name, content) => writeFiles(folder, [[name, content]]) && name;
  let place = { kind, path };
  if (files instanceof Uint8Array) {
    const extension = /\.(zip|br)$/.test(id) ? "" : files[0] === "P".charCodeAt(0) ? ".zip" : ".json";
    place = { kind: "file", path: write(id + extension, files) };
  } else if (id.startsWith("reasons/")) {
    const bundle = Object.fromEntries([...files].map(([name, content]) => [name, bundled(content)]));
    place = { kind: "bundle", path: write(`${id}.json`, jsonFile(bundle)) };
  } else if (files) writeFiles(folder, inFolders({ [id]: files }));
  const beside = (name) => (id.startsWith("reasons/") ? `${id}.${name}` : `${version}/${name}`);
  const given = {
    roots: roots && write(beside("roots.json"), jsonFile(roots)),
    identity: identity && write(beside("identity.txt"), identity),
    keys: keys && writeFiles(join(folder, beside("keys")), keys) && beside("keys"),
  };
  return { id, about, ...place, require, policy, ...given, expect: { result, fail, not_run }, in_browser };
}

for (const [list, vectors] of Object.entries(PURE)) extend(list, vectors);

const ownOutput = async (kit) => ({
  ...(await releaseVectors(version, kit)),
  ...(await memberVectors(version, kit)),
  ...(await sourceVectors(version, kit)),
  ...(await archiveVectors(kit)),
});

const kit = await openKit();
try {
  const groups = {
    valid: VALID,
    tampered: TAMPERED,
    reasons: {
      ...REASONS,
      ...(await provenanceVectors(kit)),
      ...(await storeVectors(kit)),
      ...SOURCE_REASONS,
      ...(await encryptionReasons(kit)),
    },
    [version]: existsSync(join(folder, version)) ? {} : await ownOutput(kit),
  };
  const named = ([group, vectors]) =>
    Object.entries(vectors).map(([name, one]) => ({ id: `${group}/${name}`, ...one }));
  extend("index.json", Object.entries(groups).flatMap(named), store);
} finally {
  kit.close();
}
