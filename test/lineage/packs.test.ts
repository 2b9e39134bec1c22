import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { unzipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { exportRuns, sampleRuns, writeReport } from "../../src/entry/audit.js";
import { listSources, withKeys } from "../../src/entry/read.js";
import { current, stage } from "../../src/entry/record.js";
import { seal } from "../../src/entry/store.js";
import { verify } from "../../src/entry/verify.js";
import { embeddedReader } from "../../src/view/report/embedded.js";
import { stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { claim, closedRun, ingest, LEGAL, PAYROLL, REFUNDS, retrieve, SHIPPING, WRONG } from "./support.js";

const UNRETRIEVED = "This paragraph of the refunds page is never retrieved.";
const DOCUMENTS = {
  "refunds.md": `${REFUNDS}\n\n${UNRETRIEVED}\n\n${LEGAL}`,
  "shipping.md": `${SHIPPING}\n\n${LEGAL}`,
  "payroll.md": PAYROLL,
};

const answer = (dir: string, chunk = REFUNDS) =>
  closedRun(dir, () => [retrieve([chunk, LEGAL]), claim(chunk, "days"), claim(LEGAL, "rights")]);
const out = (name: string) => join(tempDir(), name);

/** All that a page embeds, as one text. */
function inPage(html: string) {
  const { files, sources = [] } = JSON.parse(/id="evidence">(.*?)<\/script>/s.exec(html)![1]!);
  return [...files, ...sources].map(([path, content]) => `${path}\n${Buffer.from(content ?? "", "base64")}`).join("\n");
}

function inZip(file: string) {
  const files = Object.entries(unzipSync(readFileSync(file))).map(([path, bytes]) => [
    path,
    String(Buffer.from(bytes)),
  ]);
  return files.map(([path, text]) => `${path}\n${path === "report.html" ? inPage(text!) : text}`).join("\n");
}

/** Which of the texts and names that tell the three documents apart are there. */
const held = (text: string) =>
  [UNRETRIEVED, "refunds.md", SHIPPING, "shipping.md", PAYROLL, "payroll.md"].filter((each) => text.includes(each));
const USED = [UNRETRIEVED, "refunds.md", "shipping.md"];
const verdict = async (file: string) => (await verify(file, { require: ["sourced", "artifacts"] })).summary.result;

describe("a pack", () => {
  const inOneCall = stage("split", (documents: Record<string, string>) => {
    for (const [document, text] of Object.entries(documents))
      current().chunks("chunks", text, text.split("\n\n"), { document });
  });

  it.each([
    ["a stage call for each", (dir) => ingest(dir, DOCUMENTS)],
    ["a packed run", (dir) => ingest(dir, DOCUMENTS, { packed: true })],
    ["one stage call", (dir) => closedRun(dir, inOneCall, { input: DOCUMENTS })],
  ])("carries the used document, names the one with a shared passage, and hides the third: %s", async (_, record) => {
    const dir = tempDir();
    const [ingested, query] = [await record(dir), await answer(dir)];
    await seal(dir);
    const pack = await exportRuns([query.dir], { out: out("a.zip") });
    expect(held(inZip(pack.out))).toEqual(USED);
    expect(pack).toMatchObject({
      cited: [{ id: ingested.id }],
      documents: [
        { document: "refunds.md", carried: true },
        { document: "shipping.md", carried: false },
      ],
      untraced: [],
    });
    expect(inZip(pack.out)).toContain("stagewire-pack/4");
    expect(await verdict(pack.out)).toBe("PASS");
    const { sources } = await listSources(query.dir);
    expect(await listSources(pack.out)).toEqual({ sources: sources.map((source) => ({ ...source, stale: null })) });
    const page = await writeReport([query.dir], { out: out("a.html") });
    expect(held(inPage(readFileSync(page.out, "utf8")))).toEqual(USED);
  });

  it("carries no text and no list without content", async () => {
    const dir = tempDir();
    const [ingested, query] = [await ingest(dir, DOCUMENTS), await answer(dir)];
    const pack = await exportRuns([query.dir], { out: out("a.zip"), content: false });
    expect(held(inZip(pack.out))).toEqual([]);
    expect(pack).toMatchObject({ cited: [{ id: ingested.id }], documents: [] });
    expect((await verify(pack.out)).summary.result).toBe("PASS");
    expect((await verify(pack.out, { require: ["sourced"] })).summary.result).toBe("NOT-RUN");
    expect((await stagewire("sources", pack.out)).code).toBe(2);
  });

  slowTest("takes the ingests from another store, and says so when it is not given", async () => {
    const [dir, sources] = [tempDir(), tempDir()];
    await ingest(sources, DOCUMENTS);
    await answer(dir);
    await Promise.all([seal(dir), seal(sources)]);
    const terms = { seed: "s", count: 1 };
    const lacking = await sampleRuns(dir, { ...terms, out: out("a.zip") });
    expect([lacking.untraced.length, await verdict(lacking.out)]).toEqual([1, "NOT-RUN"]);
    const file = out("b.zip");
    const { stdout } = await stagewire("sample", dir, "--seed=s", "--count=1", "--sources", sources, "--out", file);
    expect(stdout).toMatch(/refunds\.md.*\n.*shipping\.md.*named only/);
    expect([held(inZip(file)), await verdict(file)]).toEqual([USED, "PASS"]);
    const page = await writeReport([dir], { sources, out: out("a.html") });
    expect(held(inPage(readFileSync(page.out, "utf8")))).toEqual(USED);
    const html = readFileSync((await writeReport([lacking.out], { sources, out: out("b.html") })).out, "utf8");
    expect(held(inPage(html))).toEqual(USED);
    // The pack's own files are as they were, so the page finds it intact.
    const embedded = JSON.parse(/id="evidence">(.*?)<\/script>/s.exec(html)![1]!);
    const options = { require: ["sourced"], sources: embeddedReader({ files: embedded.sources }) } as const;
    expect((await verify(embeddedReader(embedded), options)).summary.result).toBe("PASS");
  });

  slowTest("carries a document of an encrypted ingest, given the identity", async () => {
    const [dir, sources, identity] = [tempDir(), tempDir(), out("identity.txt")];
    const key = await generateX25519Identity();
    writeFileSync(identity, key);
    await ingest(sources, DOCUMENTS, { encrypt: { to: [await identityToRecipient(key)] } });
    const [query, file] = [await answer(dir), out("a.zip")];
    expect((await stagewire("sources", query.dir, "--sources", sources)).code).toBe(2);
    expect((await stagewire("verify", query.dir, "--require=sourced", "--sources", sources)).code).toBe(2);
    expect((await stagewire("show", query.dir, "--sources", sources)).code).toBe(0);
    await stagewire("export", query.dir, "--sources", sources, "--identity", identity, "--out", file);
    expect([held(inZip(file)), await verdict(file)]).toEqual([USED, "PASS"]);
    const options = { require: ["sourced"], sources } as const;
    expect((await withKeys({ identity }, () => verify(query.dir, options))).summary.result).toBe("PASS");
  });

  it("cannot tell that a text was never ingested", async () => {
    const dir = tempDir();
    await ingest(dir, DOCUMENTS);
    const pack = await exportRuns([(await answer(dir, WRONG)).dir], { out: out("a.zip") });
    expect(await verdict(pack.out)).toBe("NOT-RUN");
    expect((await verify(pack.out, { require: ["sourced"], sources: dir })).summary.result).toBe("FAIL");
  });

  it("fails if a document that it carries was changed", async () => {
    const dir = tempDir();
    const [ingested, query] = [await ingest(dir, DOCUMENTS), await answer(dir)];
    const { sources } = await listSources(query.dir);
    writeFileSync(join(ingested.dir, "kept", sources[0]!.version.slice("sha256:".length)), WRONG);
    expect((await verify((await exportRuns([query.dir], { out: out("a.zip") })).out)).summary.result).toBe("FAIL");
  });
});
