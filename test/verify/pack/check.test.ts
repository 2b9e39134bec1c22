import { appendFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { sampleRuns } from "../../../src/entry/audit.js";
import { folderReader } from "../../../src/files/folder-reader.js";
import { walk } from "../../../src/files/tree.js";
import { formatSums } from "../../../src/verify/pack/sums.js";
import { verify } from "../../../src/verify/verify.js";
import { embeddedReader } from "../../../src/view/report/embedded.js";
import { Embedding } from "../../../src/view/report/embedding.js";
import { codesOf, recordRuns, sealedStore, unpack } from "../../audit/pack/fixtures.js";
import { tempDir } from "../../support/project.js";

const kept = mkdtempSync(join(tmpdir(), "stagewire-"));
afterAll(() => rmSync(kept, { recursive: true }));

async function drawSample() {
  const { store, ingest, ids } = await sealedStore(4);
  const { out, runs } = await sampleRuns(store, { seed: "c", count: 2, out: join(kept, "audit.zip") });
  cpSync(store, join(kept, "runs"), { recursive: true });
  return { store: join(kept, "runs"), out, ingest, ids, runs };
}

let drawn: ReturnType<typeof drawSample> | undefined;

/** The sample is drawn once, and each test alters its own copy. */
async function unpackedSample() {
  drawn ??= drawSample();
  const { store, out, ingest, ids, runs } = await drawn;
  const pack = unpack(out);
  const at = (path: string) => join(pack, path);
  const edit = (path: string, from: string | RegExp, to: string) =>
    writeFileSync(at(path), readFileSync(at(path), "utf8").replace(from, to));
  const remove = (path: string) => rmSync(at(path), { recursive: true });
  const spare = ids.findLast((id) => !runs.some((run) => run.id === id))!;
  return { store, pack, ingest, at, edit, remove, spare, first: runs[0]!.id };
}

type Sample = Awaited<ReturnType<typeof unpackedSample>>;

/** What anyone who alters a pack would do next. */
async function rewriteSums(pack: string) {
  const reader = folderReader(pack);
  const digests = new Map<string, string>();
  for (const path of await walk(reader)) {
    if (path !== "SHA256SUMS" && !path.endsWith("/")) digests.set(path, (await reader.digest(path)).digest);
  }
  writeFileSync(join(pack, "SHA256SUMS"), formatSums(digests));
}

test.each<[string, string, (sample: Sample) => unknown]>([
  ["a changed file", "pack-file-changed", ({ at }) => appendFileSync(at("report.html"), " ")],
  ["a removed file", "pack-file-missing", ({ remove }) => remove("README.txt")],
  ["an added file", "pack-file-unlisted", ({ at }) => writeFileSync(at("note.txt"), "")],
  ["no checksums", "pack-sums-malformed", ({ remove }) => remove("SHA256SUMS")],
  ["checksums saved with CRLF", "pack-sums-malformed", ({ edit }) => edit("SHA256SUMS", /\n/g, "\r\n")],
  ["a checksum of a file outside", "pack-sums-malformed", ({ edit }) => edit("SHA256SUMS", "README", "../README")],
  ["no statement", "pack-malformed", ({ remove }) => remove("PACK.json")],
  ["a run id that is a path", "pack-malformed", ({ edit, first }) => edit("PACK.json", `"${first}"`, '"../x"')],
  ["two seeds", "pack-malformed", ({ edit }) => edit("PACK.json", '"seed"', '"seed":"other","seed"')],
])("fails on %s", async (_, code, alter) => {
  const sample = await unpackedSample();
  await alter(sample);
  expect(codesOf(await verify(sample.pack))).toEqual([code]);
});

test.each<[string, string, (sample: Sample) => unknown]>([
  ["another seed", "draw-mismatch", ({ edit }) => edit("PACK.json", '"seed":"c"', '"seed":"d"')],
  ["a larger count", "draw-mismatch", ({ edit }) => edit("PACK.json", '"count":"2"', '"count":"3"')],
  ["a smaller count", "draw-mismatch", ({ edit }) => edit("PACK.json", '"count":"2"', '"count":"1"')],
  [
    "another ledger head",
    "draw-head-unknown",
    ({ edit }) => edit("PACK.json", /(?<="ledger_head":"sha256:)\w+/, "0".repeat(64)),
  ],
  ["a drawn run taken out", "pack-run-missing", ({ remove, first }) => remove(`runs/${first}`)],
  [
    "a run put in",
    "pack-run-unexpected",
    ({ at, store, spare }) => cpSync(join(store, spare), at(`runs/${spare}`), { recursive: true }),
  ],
  [
    "a run recorded again, with its new head stated",
    "pack-run-replaced",
    async ({ at, edit, remove, first, ingest }) => {
      const headOf = () => JSON.parse(readFileSync(at(`runs/${first}/MANIFEST.json`), "utf8")).chain_head;
      const [sealed, again] = [headOf(), tempDir()];
      await recordRuns(again, [first], ingest);
      remove(`runs/${first}`);
      cpSync(join(again, first), at(`runs/${first}`), { recursive: true });
      edit("PACK.json", sealed, headOf());
    },
  ],
  [
    "a changed artifact",
    "artifact-changed",
    async ({ at, edit, first }) => {
      const [artifact] = await walk(folderReader(at("")), `runs/${first}/artifacts`);
      edit(artifact!, "answer", "ANSWER");
    },
  ],
])("fails on %s, though the checksums were made again", async (_, code, alter) => {
  const sample = await unpackedSample();
  await alter(sample);
  await rewriteSums(sample.pack);
  expect(codesOf(await verify(sample.pack))).toEqual([code]);
});

test("names a later format instead of guessing", async () => {
  const { pack, edit } = await unpackedSample();
  edit("PACK.json", "stagewire-pack/1", "stagewire-pack/2");
  expect(await verify(pack)).toMatchObject({
    rows: [{ code: "pack-version-unknown" }],
    summary: { result: "NOT-RUN" },
  });
});

test("an artifact that a report left out is not run", async () => {
  const folder = folderReader((await unpackedSample()).pack);
  const embedding = new Embedding();
  for (const path of await walk(folder)) {
    embedding.add(path, path.includes("/artifacts/") ? undefined : await folder.read(path, Infinity));
  }
  const report = await verify(embeddedReader(embedding.result()!));
  expect(report.summary.result).toBe("PASS");
  expect(codesOf(report, "NOT-RUN")).toContain("pack-file-left-out");
});

test("is not troubled by Finder, and does not vouch for the report", async () => {
  const { pack, at, first } = await unpackedSample();
  for (const folder of ["", "runs", `runs/${first}/anchors`]) writeFileSync(join(at(folder), ".DS_Store"), "");
  const report = await verify(pack);
  expect(report.summary.result).toBe("PASS");
  expect(codesOf(report, "NOT-RUN")).toContain("pack-report-unchecked");
});
