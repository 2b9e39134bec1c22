// Named documents: a store with ingests, packs that carry their sources, and the reason codes of `sourced`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync, zipSync } from "fflate";
import { exportRuns, sampleRuns } from "../../dist/audit.js";
import { current, run, stage } from "../../dist/record.js";
import { erase, seal } from "../../dist/store.js";
import { claimStage, load } from "./chains.js";
import { fails, unverified, withCodes } from "./expected.js";
import { readFiles } from "./files.js";
import { altered, forge, inFolders, sha256 } from "./forge.js";
import { summed } from "./stores.js";

const PASSAGE = "Refunds take 14 days from the day that we get the parcel.";
const SMILE = "😀";

const split = stage("split", (document, pieces) => current().chunks("chunks", pieces.join(""), pieces, { document }));
const retrieve = stage("retrieve", () => [PASSAGE]);
const check = stage("check", ([parent]) =>
  current().claims([{ text: "It takes two weeks.", result: "supported", parent, start: 13, end: 20 }]),
);

/** The last two pieces each hold half of a character. */
const REFUNDS = [PASSAGE, ` Thank you ${SMILE[0]}`, `${SMILE[1]} for your order.`];

const recordIngest = async (dir, id, ...args) => (await run({ dir, id, stages: [split] }, () => split(...args))).closed;
const ask = async (dir) =>
  (await run({ dir, id: "question", stages: [retrieve, check] }, () => check(retrieve()))).closed;

export async function sourceVectors(version, kit) {
  const [dir, apart] = [kit.folder(), kit.folder()];
  await recordIngest(dir, "retired", "prices.md", ["Shipping is free on orders over 50 euros."]);
  await recordIngest(dir, "handbook", "refunds.md", REFUNDS);
  await ask(dir);
  await ask(apart);
  await seal(dir);
  await seal(apart);

  // Without its report page, which is large and which `sample.zip` has.
  async function zipOf(write) {
    const out = join(kit.folder(), "pack.zip");
    await write(out);
    const entries = Object.entries(unzipSync(readFileSync(out))).filter(([path]) => !path.endsWith("/"));
    return zipSync(Object.fromEntries(summed(altered(new Map(entries), { "report.html": null }))));
  }
  const sourced = { require: ["sourced"], result: "PASS" };
  const packs = {
    "sourced.zip": {
      about: "A sample of one answer, with the ingest and the document that it used.",
      files: await zipOf((out) => sampleRuns(dir, { seed: "vectors 1", count: 1, out })),
      ...sourced,
    },
    "elsewhere.zip": {
      about: "An answer whose ingest is from another store.",
      files: await zipOf((out) => exportRuns([join(apart, "question")], { sources: dir, out })),
      ...sourced,
    },
  };
  await erase(dir, { ids: ["retired"], reason: "asked for" });
  return {
    sources: {
      about: "A named document, an answer that cites it, and the tombstone of an ingest.",
      files: readFiles(dir),
      result: "PASS",
      not_run: ["run-erased"],
    },
    handbook: {
      about: "An ingest whose splitter cut a character in two.",
      path: `${version}/sources/handbook`,
      require: ["artifacts", "complete"],
      result: "PASS",
    },
    question: {
      about: "An answer with a claim.",
      path: `${version}/sources/question`,
      require: ["complete"],
      result: "PASS",
    },
    ...packs,
  };
}

const requiringSources = (vector) => ({ ...vector, require: ["sourced"] });
const withheld = [{ name: "claims", role: "claims", side: "output", reason: "withheld by the operator" }];

const EARLIER = "2025-12-31T00:00:00.000Z";
const digest = sha256(PASSAGE);
const chunks = [{ parent: digest, start: "0", end: String(PASSAGE.length), digest, sequence: "0" }];
const list = { unit: "utf8-byte", recipe: "R3", document: { name: "refunds.md", version: digest }, chunks };
const outputs = [{ name: "chunks", role: "chunks", document: "true", data: list }];
const edit = (record) => Object.assign(record.time, { started: EARLIER, ended: EARLIER });
const ingest = forge([{ name: "split", inputs: [{ name: "text", data: PASSAGE }], outputs, edit }], { id: "ingest" });

export const SOURCE_REASONS = withCodes({
  "claim-unsourced": requiringSources(
    fails(
      "The claim's text is in no document of the store.",
      inFolders({ a: forge([claimStage()], { id: "a" }), ingest }),
    ),
  ),
  "no-claims": requiringSources(unverified("The run makes no claim.", forge([load]))),
  "sources-unknown": requiringSources(
    unverified("The run's claims were withheld.", forge([{ name: "check", ours: { withheld } }])),
  ),
});
