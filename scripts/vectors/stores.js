// One vector for each reason code of ledgers, packs and zips.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync, zipSync } from "fflate";
import { packTar } from "modern-tar";
import { exportRuns, sampleRuns } from "../../dist/audit.js";
import { erase, seal } from "../../dist/store.js";
import { load } from "./chains.js";
import { fails, passes, unverified, withCodes } from "./expected.js";
import { altered, canonical, forge, headOf, inFolders, root, sha256, withMembers } from "./forge.js";
import { policyVectors } from "./policies.js";

const tiny = (id, name = "step") => forge([{ name }], { id });
const keeping = (files, test) => new Map([...files].filter(([path]) => test(path)));
const without = (files, prefix) => keeping(files, (path) => !path.startsWith(prefix));
const plus = (...parts) => new Map(parts.flatMap((files) => [...files]));
const below = (files, folder) =>
  new Map(
    [...keeping(files, (path) => path.startsWith(folder))].map(([path, bytes]) => [path.slice(folder.length), bytes]),
  );

const [FIRST, SECOND] = ["_ledger/00000001/", "_ledger/00000002/"];

/** A second batch that is sound in itself, and seals `run`. */
function sealing(store, run, { ended, ...members } = {}) {
  const list = canonical({
    format: `stagewire-batch-list/${ended ? 2 : 1}`,
    runs: [{ ...run, ended }],
    tombstones: [],
  });
  const first = store.get(`${FIRST}BATCH.json`);
  const statement = {
    number: "2",
    prev: sha256(first),
    root: root([sha256(canonical(run))]),
    leaves: "1",
    list: sha256(list),
    ...members,
  };
  return altered(store, {
    [`${SECOND}BATCH.json`]: withMembers(statement)(first),
    [`${SECOND}${sha256(list).slice("sha256:".length)}.json`]: list,
  });
}

function ledgerVectors(store, erased, emptied) {
  const statement = (members) => altered(store, { [`${FIRST}BATCH.json`]: withMembers(members) });
  const third = (members) =>
    sealing(plus(store, inFolders({ c: tiny("c") })), { id: "c", head: headOf(tiny("c")) }, members);
  return {
    "run-misdated": fails("The ledger files a run under another year.", third({ ended: "2025-01-01T00:00:00.250Z" })),
    "batch-backdated": passes("A batch is dated before the first.", third({ time: "2020-01-01T00:00:00.000Z" })),
    "store-empty": { ...unverified("No run is left to show what is required.", emptied), require: ["complete"] },
    "batch-missing": fails(
      "The batch that the runs' proofs name is gone.",
      altered(without(store, FIRST), { "_ledger/README": "" }),
    ),
    "batch-malformed": fails("A second batch is empty.", altered(store, { [`${SECOND}BATCH.json`]: "{}" })),
    "batch-altered": fails("A batch's time was changed.", statement({ time: "2020-01-01T00:00:00.000Z" })),
    "batch-unanchored": passes("A ledger without an anchor.", store),
    "ledger-absent": passes("A sealed run by itself.", below(store, "a/")),
    "ledger-conflict": fails("A run is sealed twice.", sealing(store, { id: "a", head: headOf(tiny("a")) })),
    "ledger-version": unverified(
      "A batch of a later format.",
      altered(store, { [`${SECOND}BATCH.json`]: '{"format":"stagewire-batch/2"}' }),
    ),
    "inclusion-invalid": fails(
      "A run has another run's proof.",
      altered(store, { "a/anchors/1.json": withMembers({ proof: JSON.parse(store.get("b/anchors/1.json")).proof }) }),
    ),
    "inclusion-missing": passes("A sealed run has lost its proof.", without(store, "a/anchors/")),
    "run-deleted": fails("A sealed run is gone.", without(store, "a/")),
    "run-rewritten": fails(
      "A sealed run was made again.",
      plus(without(store, "a/"), inFolders({ a: tiny("a", "other") })),
    ),
    "run-unsealed": passes("A run came after the last batch.", plus(store, inFolders({ c: tiny("c") }))),
    "run-unclosed": passes("A run is still open.", plus(store, inFolders({ c: without(tiny("c"), "MANIFEST") }))),
    "run-erased": passes("A run was erased, with its tombstone.", erased),
    "erasure-forged": fails(
      "A run is marked with another run's tombstone.",
      altered(without(erased, "b/"), { "b/ERASED.json": erased.get("a/ERASED.json") }),
    ),
    "erasure-unfinished": fails("An erased run's records are still there.", plus(store, erased)),
  };
}

/** With SHA256SUMS made right again, as whoever changed the pack would make it. */
export function summed(files) {
  const lines = [...without(files, "SHA256SUMS")].map(
    ([path, bytes]) => `${sha256(bytes).slice("sha256:".length)}  ${path}\n`,
  );
  return altered(files, { SHA256SUMS: lines.join("") });
}

function packVectors({ pack, chosen, withErased, ofPeriod, bare }) {
  const { draw, runs } = JSON.parse(pack.get("PACK.json"));
  const [drawn, left] = runs[0].id === "a" ? ["a", "b"] : ["b", "a"];
  const stating = (members, files = pack) => summed(altered(files, { "PACK.json": withMembers(members) }));
  const holding = (id, run, files = pack) => plus(files, inFolders({ [`runs/${id}`]: run }));
  const emptied = without(pack, "runs/");
  return {
    "pack-malformed": fails("The statement lists no runs.", stating({ runs: [] })),
    "pack-version-unknown": unverified("A pack of a later format.", stating({ format: "stagewire-pack/2" })),
    "pack-sums-malformed": fails(
      "A line of SHA256SUMS is no digest.",
      altered(pack, { SHA256SUMS: (text) => `${text}x\n` }),
    ),
    "pack-file-changed": fails("The guide was edited.", altered(pack, { "README.txt": "All is well." })),
    "pack-file-missing": fails("The guide is gone.", without(pack, "README.txt")),
    "pack-file-unlisted": fails("A file was added.", altered(pack, { "notes.txt": "hello" })),
    "pack-run-missing": fails("The drawn run was left out.", summed(emptied)),
    "pack-run-erased": passes("One of two drawn runs had been erased.", withErased),
    "pack-run-unexpected": fails("A run rides along.", summed(holding(left, tiny(left)))),
    "pack-run-replaced": fails("The drawn run was made again.", summed(holding(drawn, tiny(drawn, "other"), emptied))),
    "pack-runs-chosen": passes("A run that the maker chose.", chosen),
    "pack-report-unchecked": passes(
      "A pack with a report.",
      summed(altered(pack, { "report.html": "<p>All is well." })),
    ),
    "pack-no-content": passes("Records and proofs only.", bare),
    "draw-period-stated": passes("A draw from one day's runs.", ofPeriod),
    "draw-head-unknown": fails("The draw names no batch.", stating({ draw: { ...draw, ledger_head: sha256("") } })),
    "draw-mismatch": fails(
      "The maker swapped the drawn run for another.",
      stating({ runs: [{ id: left, head: headOf(tiny(left)) }] }, holding(left, tiny(left), emptied)),
    ),
  };
}

function zipVectors() {
  const zipOf = (...names) =>
    Buffer.from(zipSync(Object.fromEntries(names.map((name) => [name, Buffer.from("hello")]))));
  const bomb = zipOf("a");
  // The unpacked size, in the entry's own header and in the directory.
  for (const at of [22, bomb.indexOf("PK\x01\x02") + 24]) bomb.writeUInt32LE(4e9, at);
  return {
    "zip-unreadable": unverified("A zip without its end.", zipOf("a").subarray(0, 60)),
    "zip-too-large": unverified("An entry declares 4 GB.", bomb),
    "zip-ambiguous": fails("Two names differ only by letter case.", zipOf("a", "A")),
    "zip-unsafe-entry": fails("An entry leaves the folder.", zipOf("../a")),
  };
}

const tarOf = (files) =>
  packTar(
    [...files].map(([name, body]) => ({ header: { name, size: body.length, mtime: new Date("2026-01-01") }, body })),
  );

function archiveVectors(tar) {
  const files = new Map([["a.tar", Buffer.concat([tar, Buffer.from("more")])]]);
  return { ambiguous: fails("A packed run has data after its end.", files) };
}

export async function storeVectors(kit) {
  const store = await kit.after(inFolders({ a: tiny("a"), b: tiny("b") }), seal);
  const erased = await kit.after(store, (dir) => erase(dir, { ids: ["a"], reason: "asked for" }));

  // A pack's report and guide are large, and no check reads them.
  async function packOf(files, write) {
    const out = join(kit.folder(), "pack.zip");
    await kit.after(files, (dir) => write(dir, out));
    const entries = Object.entries(unzipSync(readFileSync(out))).filter(([path]) => !path.endsWith("/"));
    const unpacked = new Map(entries.map(([path, bytes]) => [path, Buffer.from(bytes)]));
    return summed(altered(unpacked, { "report.html": null, "README.txt": "A sample." }));
  }
  const drawing = (count, more) => (dir, out) => sampleRuns(dir, { seed: "vectors", count, out, ...more });
  const packs = {
    pack: await packOf(store, drawing(1)),
    ofPeriod: await packOf(store, drawing(1, { since: new Date("2026-01-01"), until: new Date("2026-01-02") })),
    bare: await packOf(
      await kit.after(inFolders({ a: forge([load], { id: "a" }) }), seal),
      drawing(1, { content: false }),
    ),
    withErased: await packOf(erased, drawing(2)),
    chosen: await packOf(store, (dir, out) => exportRuns([join(dir, "a")], { out })),
  };
  const emptied = await kit.after(erased, (dir) => erase(dir, { ids: ["b"], reason: "asked for" }));
  return {
    ...withCodes({
      ...ledgerVectors(store, erased, emptied),
      ...packVectors(packs),
      ...zipVectors(),
      ...archiveVectors(await tarOf(tiny("a"))),
    }),
    ...(await policyVectors(kit, packs.pack)),
  };
}
