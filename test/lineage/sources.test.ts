import { describe, expect, it } from "vitest";
import { current, digestOf, stage } from "../../src/entry/record.js";
import { resolveSources, storeIndex, usesOf } from "../../src/lineage/index.js";
import { Prompts } from "../../src/lineage/prompts.js";
import { openStore, readRun } from "../../src/read/index.js";
import { tempDir } from "../support/project.js";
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

async function sourcesOf(dir: string, { id }: { id: string }) {
  const store = await openStore(dir);
  return resolveSources(await usesOf(id, await readRun(store.run(id).files)), storeIndex(store));
}

const TWO_PARAGRAPHS = `${SHIPPING}\n\nReturns are free as well, within thirty days.`;

/** What one query run used, as `document:uses`. */
async function used(query: (input: any) => unknown, input?: unknown) {
  const dir = tempDir();
  await closedRun(dir, () => {
    split("refunds.md", `# Refunds\r\n\r\n${REFUNDS}`);
    stage("whole", () => current().chunks("chunks", TWO_PARAGRAPHS, [TWO_PARAGRAPHS], { document: "shipping.md" }))();
  });
  const sources = await sourcesOf(dir, await closedRun(dir, query, { input }));
  return sources.map(({ document, uses }) => `${document}:${uses}`);
}

describe("uses", () => {
  it.each([
    ["a row", [{ id: 1, text: REFUNDS }]],
    ["a Map", new Map([["a", REFUNDS]])],
    ["JSON in a string", JSON.stringify([{ text: REFUNDS }])],
    ["a part between blank lines", `Found:\r\n\r\n${REFUNDS}\n\nThat is all.\n`],
  ])("finds a chunk in %s", async (_, found) => {
    expect(await used(() => retrieve(found))).toEqual(["refunds.md:retrieved"]);
  });

  it("finds a chunk of several paragraphs in a joined context", async () => {
    expect(await used(() => retrieve(`${TWO_PARAGRAPHS}\n\n${REFUNDS}`))).toEqual([
      "refunds.md:retrieved",
      "shipping.md:retrieved",
    ]);
  });

  it("finds a chunk in a JSON response that the stage does not return", async () => {
    const post = await server({ hits: [{ payload: REFUNDS }] });
    expect(await used(stage("search", async () => void (await post("/search", {}))))).toEqual(["refunds.md:retrieved"]);
  });

  it("tells retrieved, prompted and cited apart", async () => {
    const generate = await model();
    const context = `[1] é ${REFUNDS} [2]`;
    const query = async () => {
      retrieve([REFUNDS, TWO_PARAGRAPHS]);
      await generate(context);
      claim(context, "14 days");
    };
    expect(await used(query)).toEqual(["refunds.md:retrieved,prompted,cited", "shipping.md:retrieved"]);
  });

  it("does not cite a chunk for a span that runs past it", async () => {
    expect(await used(() => [retrieve([REFUNDS]), claim(`${REFUNDS} Always.`, "☂ Always")])).toEqual([
      "refunds.md:retrieved",
    ]);
  });

  it("counts a short chunk only if it is cited", async () => {
    expect(await used(() => retrieve(["# Refunds"]))).toEqual([]);
    expect(await used(() => [retrieve(["# Refunds"]), claim("# Refunds", "Refunds")])).toEqual([
      "refunds.md:retrieved,cited",
    ]);
  });

  it("takes neither the input, nor an answer, nor an earlier turn for a retrieval", async () => {
    const echo = stage("echo", (value) => value);
    const [generate, recite] = [await model(), await model(REFUNDS)];
    const history = [
      { role: "user", content: "How long?" },
      { role: "tool", content: REFUNDS },
      { role: "assistant", content: "Two weeks." },
      { role: "user", content: "Sure?" },
    ];
    expect(await used((input) => generate(echo(input)), REFUNDS)).toEqual([]);
    expect(await used(async () => echo(await recite("Recite it.")))).toEqual([]);
    expect(await used(() => stage("join", (list) => list.map(({ content }) => content).join("\n\n"))(history))).toEqual(
      [],
    );
    expect(await used(() => echo(history.slice(0, 3)))).toEqual(["refunds.md:retrieved"]);
    expect(await used(() => retrieve([REFUNDS]), history)).toEqual(["refunds.md:retrieved"]);
    expect(await used(() => recite(retrieve(REFUNDS) as string))).toEqual(["refunds.md:retrieved,prompted"]);
  });

  it("goes by the trust class for a model whose API it does not know", async () => {
    const post = await server({ said: REFUNDS });
    expect(await used(stage("ask", () => post("/own", {}), { output: "model-generated" }))).toEqual([]);
  });

  it("finds a chunk among many prompts, wherever it lies in one", () => {
    const prompts = new Prompts();
    const chunk = (n: number) => `The same opening, and then: ${1000 + n}`;
    for (let n = 0; n < 100; n++) prompts.add(`${".".repeat(n)}${chunk(n)}${"!".repeat(n % 3)}`);
    const found = Array.from({ length: 120 }, (_, n) => prompts.contain(chunk(n)));
    expect(found).toEqual(found.map((_, n) => n < 100));
  });

  it("does not take ingesting, or embedding, for using", async () => {
    const post = await server({ data: [] });
    const embed = stage("embed", (input) => post("/v1/embeddings", { model: "e", input }));
    expect(await used(() => embed(split("refunds.md", `${REFUNDS}\n\n${LEGAL}`)))).toEqual([]);
    const generate = await model();
    expect(await used(() => generate(split("new.md", `${WRONG}\n\n${LEGAL}`)[0]!))).toEqual([
      "new.md:retrieved,prompted",
    ]);
    expect(await used(() => [split("new.md", `${WRONG}\n\n${LEGAL}`), claim(`${WRONG}\n\n${LEGAL}`, "41")])).toEqual([
      "new.md:retrieved,cited",
    ]);
  });
});

describe("sources", () => {
  it("names each document's latest earlier ingest, or the cited one", async () => {
    const dir = tempDir();
    const first = await ingest(dir, { "a.md": LEGAL, "b.md": `${SHIPPING}\n\n${LEGAL}` });
    const second = await ingest(dir, { "a.md": `☂\n\n${LEGAL}` });
    const plain = await closedRun(dir, () => retrieve([LEGAL]));
    const citing = await closedRun(
      dir,
      stage("retrieve", () => [current().from(first), LEGAL]),
    );
    await ingest(dir, { "a.md": LEGAL, "later.md": LEGAL });
    expect(await sourcesOf(dir, plain)).toMatchObject([
      {
        document: "a.md",
        version: digestOf(`☂\n\n${LEGAL}`),
        run: second.id,
        start: 5,
        end: 5 + LEGAL.length,
        stale: false,
      },
      { document: "b.md", run: first.id, start: SHIPPING.length + 2, stale: false },
    ]);
    expect(await sourcesOf(dir, citing)).toMatchObject([{ run: first.id, stale: false }, { run: first.id }]);
  });

  it("calls a chunk stale once an ok ingest has replaced it", async () => {
    const dir = tempDir();
    const staleness = async (query) => (await sourcesOf(dir, query)).map(({ stale }) => stale);
    const ask = () => closedRun(dir, () => retrieve([WRONG, LEGAL]));
    await ingest(dir, { "refunds.md": `${WRONG}\n\n${LEGAL}` });
    const fail = stage("store", () => Promise.reject(new Error("down")));
    await closedRun(dir, () => [split("refunds.md", REFUNDS), fail().catch(() => {})]);
    const before = await ask();
    await ingest(dir, { "refunds.md": `${REFUNDS}\n\n${LEGAL}` });
    expect(await staleness(await ask())).toEqual([true, false]);
    expect(await staleness(before)).toEqual([false, false]);
  });
});
