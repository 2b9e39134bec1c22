// Outside a run, a stage is a plain function.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readFolder } from "../../examples/rag/folder.ts";
import { chunking, cleaning, conversion, indexing, retrieval, verification } from "../../examples/rag/pipeline.ts";
import { sentences } from "../../examples/shared/text.ts";
import { folderOf, pdf } from "./support.js";

const convert = (files: Record<string, string | Buffer>) =>
  conversion(
    Object.entries(files).map(([path, content]) => ({ path, bytes: Buffer.from(content) })),
    { skipped: [] },
  );

test("a folder is read once through, without the store, packages or hidden files", () => {
  const dir = folderOf({
    "b/c/DEEP.MD": "x",
    "a.txt": "x",
    "photo.png": "x",
    ".git/notes.txt": "x",
    "node_modules/p/README.md": "x",
    "runs/notes.txt": "x",
    "other/01/MANIFEST.json": "{}",
    "other/01/receipts/x.txt": "x",
  });
  mkdirSync(join(dir, "empty.md"));
  symlinkSync(dir, join(dir, "b/loop"));
  symlinkSync("a.txt", join(dir, "0-alias.txt"));
  symlinkSync("nowhere", join(dir, "broken.md"));
  symlinkSync(folderOf({ "far.md": "x" }), join(dir, "linked"));
  const { files, skipped } = readFolder(dir, join(dir, "runs"));
  expect(files.map(({ path }) => path)).toEqual(["a.txt", "b/c/DEEP.MD", "linked/far.md"]);
  expect(Object.fromEntries(skipped.map(({ path, reason }) => [path, reason]))).toEqual({
    ".git": "hidden",
    "0-alias.txt": "the same as a.txt",
    "b/loop": "the same as .",
    "broken.md": "cannot be read (ENOENT)",
    node_modules: "installed packages",
    "photo.png": "not Markdown, text, HTML or PDF",
  });
});

test("Markdown gives one text, however it was saved", async () => {
  const source = "---\ntitle: x\n---\n## Café\n\nA **bold** [link](x.md).\n\n| a | b |\n| - | - |\n| 1 | 2 |\n";
  const utf16 = Buffer.from(`\ufeff${source}`, "utf16le");
  const { documents } = await convert({
    "plain.md": source,
    "CRLF.MD": `\ufeff${source.replaceAll("\n", "\r\n")}`,
    "le.md": utf16,
    "be.markdown": Buffer.from(utf16).swap16(),
  });
  expect(documents.map(({ text }) => text)).toEqual(Array(4).fill("# Café\n\nA bold link.\n\n| a | b |\n| 1 | 2 |"));
});

test("a comment in a code block is no heading", async () => {
  const { documents } = await convert({ "a.md": "# Setup\n\n```sh\n# install\nmake\n```\n\nDone." });
  expect(chunking(documents, 800)).toMatchObject([{ heading: "Setup", text: expect.stringContaining("make") }]);
});

test("HTML gives its content alone", async () => {
  const page =
    "<head><title>T</title><style>p{}</style></head><nav>Home</nav><p>Fish &amp; chips</p><script>x()</script>";
  expect((await convert({ "a.html": page })).documents[0].text).toBe("Fish & chips");
});

test("what cannot be converted is skipped with its cause, and nothing at all is a refusal", async () => {
  const bad = { "latin.txt": Buffer.from("café", "latin1"), "empty.md": "", "scan.pdf": pdf([]), "broken.pdf": "%PDF" };
  const { skipped } = await convert({ ...bad, "good.txt": "x" });
  expect(skipped.map(({ reason }) => reason)).toEqual([
    expect.stringContaining("save it as UTF-8"),
    "empty",
    expect.stringContaining("such as a scan"),
    expect.stringContaining("Invalid PDF"),
  ]);
  await expect(convert(bad)).rejects.toThrow("holds no Markdown");
});

test("cleaning takes page numbers and repeated headers, and leaves emoji whole", () => {
  const text = ["One\u00ad 👩‍👧", "\x1b[32mTwo\x1b[0m", "Th\0ree"]
    .map((body, i) => `Acme\n${body}\nPage ${i + 1} of 3\n\f`)
    .join("");
  expect(cleaning([{ path: "a", text }])[0].text).toBe("Acme\nOne 👩‍👧\n\fTwo\n\fThree\n\f");
});

test("chunks hold all of the text, fit their size and split no character", () => {
  const unit = fc.constantFrom("😀", "😀😀😀😀😀", "word", " ", ". A", "\n", "\n\n# H\n", "\f", "語。");
  const property = fc.property(fc.string({ unit, maxLength: 80, size: "max" }), fc.nat(20), (text, extra) => {
    const chunks = chunking([{ path: "a", text }], 20 + extra).map((chunk) => chunk.text);
    expect(chunks.join("").replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
    expect(chunks.filter((chunk) => !chunk.isWellFormed() || chunk.length > 20 + extra)).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a sentence runs over a wrapped line, but not over a heading, an item or a row", () => {
  const text = "# Title\nDr. Lee pays\n3.50, e.g. Cash. It is\n100. Yes\n1. First\n| a |\nEnd";
  expect(sentences(text).map((sentence) => sentence.text)).toEqual([
    ...["# Title", "Dr. Lee pays\n3.50, e.g. Cash.", "It is", "100.", "Yes", "1. First", "| a |", "End"],
  ]);
});

test("a numbered heading is one sentence", () => {
  expect(sentences("## 6. Record a step\nText").map(({ text }) => text)).toEqual(["## 6. Record a step", "Text"]);
});

test.each([
  ["When is a REFUNDED policy paid?", "en"],
  ["cafe", "fr"],
  ["返金はいつですか", "ja"],
])("%s finds its document", (question, path) => {
  const texts = { en: "Refunds follow our policies.", fr: "Le café est fermé.", ja: "返金は十四日以内です。" };
  const documents = Object.entries(texts).map(([path, text]) => ({ path, text }));
  expect(retrieval(question, indexing(chunking(documents, 100)), 5, null).map((hit) => hit.path)).toEqual([path]);
});

test.each([
  ["Refunds are paid within 14 days. [1]", "supported"],
  ["A refund is paid within 14 days [1].", "supported"],
  ["Refunds are paid within 30 days.", "contradicted"],
  ["Gift cards can be returned.", "contradicted"],
  ["Refunds aren't paid within 14 days.", "contradicted"],
  ["Refunds are not paid within 30 days.", "couldn't-check"],
  ["The bank pays the shop.", "couldn't-check"],
  ["You get your money back in two weeks.", "couldn't-check"],
])("%s is %s", (claim, result) => {
  const text = "Refunds are paid within 14 days. Gift cards cannot be returned. The shop pays the bank.";
  expect(verification(claim, [{ text }]).map((verdict) => verdict.result)).toEqual([result]);
});
