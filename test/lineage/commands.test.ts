import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { listSources } from "../../src/entry/read.js";
import { current, digestOf, stage } from "../../src/entry/record.js";
import { erase, seal } from "../../src/entry/store.js";
import { verify } from "../../src/entry/verify.js";
import { stagewire, tempDir } from "../support/project.js";
import {
  claim,
  closedRun,
  ingest,
  LEGAL,
  model,
  REFUNDS,
  retrieve,
  SHIPPING,
  server,
  split,
  WRONG,
} from "./support.js";

const answer = (dir: string, chunk = REFUNDS) => closedRun(dir, () => [retrieve([chunk]), claim(chunk, "days")]);

async function sourced(location: string, options = {}) {
  const { summary, rows } = await verify(location, { require: ["sourced"], ...options });
  return [summary.result, ...rows.flatMap(({ name, code }) => (name === "sourced" && code) || [])];
}

describe("sources", () => {
  it("lists a run's chunks, and a stale one stands out there and at the end of show", async () => {
    const dir = tempDir();
    const first = await ingest(dir, { "refunds.md": WRONG });
    await ingest(dir, { "refunds.md": REFUNDS });
    const query = await answer(dir, WRONG);
    const end = Buffer.byteLength(WRONG);
    const source = { document: "refunds.md", version: digestOf(WRONG), run: first.id, start: 0, end };
    const expected = { sources: [{ ...source, uses: ["retrieved", "cited"], stale: true }] };
    expect(JSON.parse((await stagewire("sources", query.dir, "--json")).stdout)).toEqual(expected);
    expect(await listSources(query.dir)).toEqual(expected);
    expect(JSON.parse((await stagewire("show", query.dir, "--json")).stdout)).toMatchObject(expected);
    const { code, stdout } = await stagewire("sources", query.dir);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/refunds\.md .* retrieved, cited {2}STALE/)]);
    expect((await stagewire("show", query.dir)).stdout.endsWith(stdout)).toBe(true);
  });

  it("says that there are none only where every ingest is at hand", async () => {
    const [dir, elsewhere] = [tempDir(), tempDir()];
    await ingest(elsewhere, { "refunds.md": REFUNDS });
    const [query, idle] = [await answer(dir), await closedRun(dir, () => retrieve([LEGAL]))];
    expect(await stagewire("sources", query.dir)).toMatchObject({
      code: 2,
      stdout: expect.stringContaining("NOT RUN"),
    });
    expect((await stagewire("show", query.dir)).stdout).toContain("NOT RUN");
    expect((await stagewire("sources", query.dir, "--sources", elsewhere)).stdout).toContain("refunds.md");
    expect(await stagewire("sources", idle.dir, "--sources", elsewhere)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("No sources"),
    });
    expect((await stagewire("sources", query.dir, "--sources", join(dir, "none"))).code).toBe(2);
  });

  it.each([
    ["erased", (dir, id) => erase(dir, { ids: [id], reason: "asked" })],
    ["deleted", (dir, id) => rmSync(join(dir, id), { recursive: true })],
    ["altered", (dir, id) => writeFileSync(join(dir, id, "artifacts/01-split/chunks"), "{}")],
  ])("gives NOT RUN where an ingest was %s", async (_, lose) => {
    const dir = tempDir();
    await ingest(dir, { "shipping.md": SHIPPING });
    const { id } = await ingest(dir, { "refunds.md": REFUNDS });
    const query = await closedRun(dir, () => [retrieve([SHIPPING, REFUNDS]), claim(REFUNDS, "days")]);
    await seal(dir);
    await lose(dir, id);
    expect(await listSources(query.dir)).toMatchObject({
      sources: [{ document: "shipping.md" }],
      notRun: [expect.stringContaining(id)],
    });
    expect(await sourced(query.dir)).toEqual(["NOT-RUN", "sources-unknown"]);
  });
});

describe("verify --require sourced", () => {
  it("keeps its verdict after a run that is no ingest was erased", async () => {
    const dir = tempDir();
    await ingest(dir, { "refunds.md": REFUNDS });
    const [{ id }, sound, invented] = [await answer(dir), await answer(dir), await answer(dir, WRONG)];
    await erase(dir, { ids: [id], reason: "asked" });
    expect((await stagewire("sources", sound.dir)).code).toBe(0);
    expect(await sourced(invented.dir)).toEqual(["FAIL", "claim-unsourced"]);
  });

  it("passes a claim in a chunk, and fails one on text that was never ingested", async () => {
    const dir = tempDir();
    await ingest(dir, { "refunds.md": REFUNDS });
    expect(await sourced((await answer(dir)).dir)).toEqual(["PASS"]);
    expect(await sourced(dir)).toEqual(["PASS"]);
    const invented = await answer(dir, WRONG);
    await ingest(dir, { "too-late.md": WRONG });
    expect(await sourced(invented.dir)).toEqual(["FAIL", "claim-unsourced"]);
    expect(await sourced(dir)).toEqual(["FAIL", "claim-unsourced"]);
    const { runs } = await verify(invented.dir, { policy: "require: [sourced]" });
    expect(runs).toMatchObject([{ consistency: "PASS", rules: { require: "FAIL" } }]);
  });

  it("gives NOT RUN with no claim to trace", async () => {
    const dir = tempDir();
    const ingested = await ingest(dir, { "refunds.md": REFUNDS });
    expect(await sourced(ingested.dir)).toEqual(["NOT-RUN", "no-claims"]);
    expect(await sourced(dir)).toEqual(["NOT-RUN", "no-claims"]);
    const unsure = stage("check", () => current().claims([{ text: "x", result: "couldn't-check", reason: "y" }]));
    const query = await closedRun(dir, unsure);
    expect(await sourced(query.dir)).toEqual(["NOT-RUN", "no-claims"]);
    expect((await verify(query.dir, { policy: { require: ["sourced"] } })).runs).toMatchObject([
      { rules: { require: "NOT-RUN" } },
    ]);
  });

  it("passes over an ingest and says so, unless the ingest also prompts a model", async () => {
    const dir = tempDir();
    const post = await server({ data: [] });
    const embed = stage("embed", (input) => post("/v1/embeddings", { model: "e", input }));
    const { id } = await closedRun(dir, () => embed(split("refunds.md", REFUNDS)));
    await answer(dir);
    const { summary, rows } = await verify(dir, { policy: { require: ["sourced"] } });
    expect(summary.result).toBe("PASS");
    expect(rows.filter(({ name }) => name === "policy.require").map(({ detail }) => detail)).toEqual([
      "1 run: sourced was not tested, since an ingest makes no claims",
      "1 run: what is required is there: sourced",
    ]);

    const generate = await model();
    const upload = await closedRun(dir, () => generate(`Sum up: ${split("upload.md", SHIPPING)}`));
    expect(await sourced(dir)).toEqual(["NOT-RUN", "no-claims"]);
    const { runs = [] } = await verify(dir, { policy: { require: ["sourced"] } });
    const results = Object.fromEntries(runs.map((run) => [run.id, run.rules.require]));
    expect(results).toMatchObject({ [id]: "PASS", [upload.id]: "NOT-RUN" });
  });

  it("does not pass while other claims are withheld", async () => {
    const dir = tempDir();
    await ingest(dir, { "refunds.md": REFUNDS });
    const hidden = stage("hidden", () =>
      current().claims([{ text: "x", result: "supported", parent: LEGAL, start: 0, end: 3 }], { withhold: true }),
    );
    const query = await closedRun(dir, () => [claim(REFUNDS, "days"), hidden()]);
    expect(await sourced(query.dir)).toEqual(["NOT-RUN", "sources-unknown"]);
  });

  it("looks in another store, and reads the document itself", async () => {
    const [dir, sources] = [tempDir(), tempDir()];
    const ingested = await ingest(sources, { "refunds.md": `${LEGAL}\n\n${REFUNDS}` });
    const query = await answer(dir);
    expect(await sourced(query.dir)).toEqual(["NOT-RUN", "sources-unknown"]);
    expect(await sourced(query.dir, { sources })).toEqual(["PASS"]);
    expect((await stagewire("verify", dir, "--require", "sourced", "--sources", sources)).code).toBe(0);
    for (const name of readdirSync(join(ingested.dir, "kept"))) writeFileSync(join(ingested.dir, "kept", name), WRONG);
    expect(await sourced(query.dir, { sources })).toEqual(["NOT-RUN", "sources-unknown"]);
  });
});
