// Section 9 of the specification asks each verifier to publish its disagreements. This holds disagreements.tsv to what
// the two verifiers do. The cases come from the format's rules, and from deleting or replacing each member of a record
// and a manifest in turn. Where many members behave alike, one stands for them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { answer, chunkStage, load, REASONS } from "../../../scripts/vectors/chains.js";
import { writeFiles } from "../../../scripts/vectors/files.js";
import { altered, forge } from "../../../scripts/vectors/forge.js";
import { verify } from "../../../src/entry/verify.js";
import { exec, tempDir } from "../../support/project.js";
import { codes, setting } from "../../verify/support.js";

const foreign = (stages, options?) => forge(stages, { foreign: true, ...options });
const set = (path, value) => foreign([load, { ...answer, edit: setting(path, value) }]);
const inManifest = (path, value) => foreign([load], { manifest: setting(path, value) });

const CASES = {
  "A run in `0.0-preview`": [foreign([load], { version: "0.0-preview" })],
  "A run without outputs or `artifacts/`, with artifacts required": [foreign([{ name: "load" }]), "artifacts"],
  "A stage that ends before it starts": [set("time.ended", "2020-01-01T00:00:00Z")],
  "A time on 30 February": [set("time.ended", "2026-02-30T00:00:00Z")],
  "An instrument without a `version`": [set("instrument.version", undefined)],
  "`rederivable` is neither of its two strings": [set("instrument.rederivable", "maybe")],
  "`emission` has no `policy`": [set("emission.policy", undefined)],
  "An input has no digest": [set("inputs.0.digest", undefined)],
  "An output's `bytes` is not its length": [set("outputs.0.bytes", "1")],
  "Assertions with `constants: {}`": [set("assertions", { hits: "3", constants: {} })],
  "A refusal without a reason": [set("outcome", { class: "refused" })],
  "An error whose `body` is `null`": [set("outcome", { class: "error", status: "500", body: null, origin: "x" })],
  "`complete` beside a boundary": [set("coverage.boundaries", [{ kind: "database", name: "load" }])],
  "A record with another `run_id`": [set("run_id", "other")],
  "A skipped index without a gap": [set("stage.index", "3")],
  "Two records of one node": [foreign([load, load], { manifest: setting("edges", undefined) })],
  "A stage name with `#`": [foreign([{ name: "a#1" }], { manifest: setting("edges", undefined) })],
  "A record file that the manifest leaves out": [altered(foreign([load]), { "receipts/02-answer.json": "{}" })],
  "A manifest without `anchor`": [inManifest("anchor", undefined)],
  "A manifest without `format`": [inManifest("format", undefined)],
  "A manifest whose `chain` is not a list": [inManifest("chain", "none")],
  "A kept input of ours was changed": [altered(forge([chunkStage()]), { [[...forge([chunkStage()]).keys()][0]]: "x" })],
  "A chunk does not match its parent": [REASONS["span-mismatch"].files],
};

const WORDS = ["PASS", "FAIL", "not verified"];

async function outcomes(files, requirement) {
  const dir = writeFiles(tempDir(), files);
  const report = await verify(dir, { require: requirement ? [requirement] : [] });
  const theirs = await exec("onetrace-verify", [...(requirement ? [`--require-${requirement}`] : []), dir]);
  return [
    [report.summary.result, ...codes(report).map((code) => `\`${code}\``)].join(" "),
    theirs.stderr.includes("Traceback") ? "a traceback" : WORDS[theirs.code],
  ];
}

test("the published list has each disagreement as it is", async () => {
  const rows: string[] = [];
  for (const [name, [files, requirement]] of Object.entries(CASES)) {
    rows.push([name, ...(await outcomes(files, requirement))].join("\t"));
  }
  const published = readFileSync(join(import.meta.dirname, "disagreements.tsv"), "utf8");
  expect(published.trimEnd().split("\n").slice(1)).toEqual(rows);
});
