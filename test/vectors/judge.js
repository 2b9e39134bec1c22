// Runs the vectors through a build of `stagewire/verify`. It uses nothing of Node, so that a browser can run it too.

const fromHex = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

function unbundled(content) {
  if (content.base64 !== undefined) return Uint8Array.from(atob(content.base64), (unit) => unit.charCodeAt(0));
  return new TextEncoder().encode(typeof content === "string" ? content : content.repeat.repeat(content.times));
}

/** What a build that cannot decrypt must say of a vector that needs an identity. */
const UNOPENED = { result: "NOT-RUN", not_run: ["no-identity"] };

/** For each list, what the build gives for a vector, and what the vector wants. */
const LISTS = {
  "canonical.json"({ json, canonical_hex, digest, refused }, { library }) {
    try {
      return [
        [toHex(library.canonicalize(JSON.parse(json))), library.digest(JSON.parse(json))],
        [canonical_hex, digest],
      ];
    } catch (error) {
      return [error.code ?? String(error), refused];
    }
  },

  "digests.json": ({ stored_hex, digest }, { library }) => [library.digest(fromHex(stored_hex)), digest],

  "spans.json": ({ stored_hex, bytes, digest }, { library }) => [
    library.digest(fromHex(stored_hex).subarray(bytes.start, bytes.end)),
    digest,
  ],

  "merkle.json"({ leaves, root, paths }, { library }) {
    const proofs = leaves.map((_, index) => library.proveInclusion(leaves, index));
    const hold = proofs.every((proof, index) => library.checkInclusion(leaves[index], proof, root));
    return [
      [library.merkleRoot(leaves), proofs.map((proof) => proof.path), hold],
      [root, paths, true],
    ];
  },

  async "index.json"(vector, { library, json, open, withKeys }) {
    const options = { require: vector.require, policy: vector.policy, roots: vector.roots && json(vector.roots) };
    const verify = async () => library.verify(await open(vector), options);
    const { rows, summary } = await (withKeys ? withKeys(vector, verify) : verify());
    const { result, fail = [], not_run = [] } = vector.identity && !withKeys ? UNOPENED : vector.expect;
    const codes = (wanted) => [...new Set(rows.filter((row) => row.result === wanted).map((row) => row.code))].sort();
    return [
      {
        result: summary.result,
        fail: codes("FAIL"),
        not_run: not_run.filter((code) => codes("NOT-RUN").includes(code)),
      },
      { result, fail: fail.toSorted(), not_run },
    ];
  },
};

/**
 * `files` holds all of `vectors/` by path. `onDisk` may give a vector's path, to be opened instead. `withKeys` calls a
 * task with a vector's identity and keys, if the build can decrypt.
 */
export async function judge(library, files, { onDisk, withKeys } = {}) {
  const json = (path) => JSON.parse(new TextDecoder().decode(files.get(path)));

  function open({ kind, path }) {
    const inMemory = (entries) => library.memoryReader(new Map(entries));
    if (kind === "bundle") return inMemory(Object.entries(json(path)).map(([name, one]) => [name, unbundled(one)]));
    if (onDisk) return onDisk(path);
    if (kind === "file") return new File([files.get(path)], path);
    const inside = [...files].filter(([name]) => name.startsWith(`${path}/`));
    return inMemory(inside.map(([name, bytes]) => [name.slice(path.length + 1), bytes]));
  }

  const wrong = [];
  let judged = 0;
  for (const [list, outcome] of Object.entries(LISTS)) {
    for (const vector of json(list).vectors.filter(({ withdrawn }) => !withdrawn)) {
      const [found, wanted] = (await outcome(vector, { library, json, open, withKeys })).map((one) =>
        JSON.stringify(one),
      );
      if (found !== wanted) wrong.push(`${list} ${vector.id}: found ${found}, wanted ${wanted}`);
      judged++;
    }
  }
  return { judged, wrong };
}
