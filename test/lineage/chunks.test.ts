import { describe, expect, it } from "vitest";
import { current, digestOf, stage } from "../../src/entry/record.js";
import { verify } from "../../src/entry/verify.js";
import { placePieces } from "../../src/record/call/pieces.js";
import { allBytes, canary, record } from "../record/support.js";

const chunked = (text: string, pieces: any, label: any = { document: "a.md" }, options?: object) =>
  record(() => stage("s", () => current().chunks("chunks", text, pieces, label))(), options);

describe("placing pieces", () => {
  it.each([
    ["trimmed", " one\n\ntwo ", ["one", "two"], [1, 6]],
    ["overlapping", "one two three", ["one two", "two three"], [0, 4]],
    ["repeated", "no\n\nyes\n\nno\n\nno", ["no", "yes", "no", "no"], [0, 4, 9, 13]],
    ["also inside the one before", "say yes\n\nyes", ["say yes", "yes"], [0, 9]],
    ["periodic", "ha ha ha ha", ["ha ha", "ha ha"], [0, 6]],
    ["periodic and overlapping", "ha ha ha ha", ["ha ha", "ha ha", "ha ha"], [0, 3, 6]],
    ["out of order", "one two three", ["three", "one", "two"], [8, 0, 4]],
    ["absent", "one two", ["one", "One", "two"], [0, undefined, 4]],
  ])("finds pieces that are %s", (_, text, pieces, starts) => {
    expect(placePieces(text, pieces).map((place) => place?.start)).toEqual(starts);
  });
});

describe("chunks() of a document", () => {
  it.each([false, true])(
    "keeps texts on disk past 8 MiB, and cuts a later secret from them: packed %s",
    async (packed) => {
      const secret = canary();
      const filler = "word ".repeat(1_700_000);
      const texts = Array.from({ length: 140 }, (_, i) => `Page ${i} é\r\n\r\nsays ${i === 139 ? secret : "nothing"}`);
      const split = stage(
        "s",
        () => {
          current().chunks("filler", filler, [], { document: "filler.md" });
          for (const [i, text] of texts.entries())
            current().chunks(`c${i}`, text, text.split("\r\n\r\n"), { document: `${i}.md` });
          current().secret(secret);
        },
        { rederivable: true, instrument: { id: "s", version: "1.0.0" } },
      );
      const recorded = await record(split, { packed });
      expect((await verify(recorded.dir, { require: ["artifacts"] })).summary.result).toBe("PASS");
      for (const i of [0, 138]) {
        const { document, chunks } = await recorded.read("s", `c${i}`);
        expect([document.version, chunks[1].digest]).toEqual([digestOf(texts[i]), digestOf("says nothing")]);
      }
      const last = recorded.record("s").inputs.at(-1);
      expect([last.cuts.length, last.normalised, last.original.bytes]).toEqual([
        1,
        "true",
        String(Buffer.byteLength(texts[139]!)),
      ]);
      if (!packed) expect(allBytes(recorded.dir).includes(secret)).toBe(false);
    },
  );

  it("gives each piece the digest of its own text, through CRLF, a BOM and emoji", async () => {
    const pieces = ["\uFEFFé 😀\r", "\ntwo\r\nlines", "two\nlines\nend"];
    const text = "\uFEFFé 😀\r\ntwo\r\nlines\r\nend";
    const { document, chunks } = await (await chunked(text, pieces)).read("s", "chunks");
    expect(document).toEqual({ name: "a.md", version: digestOf(text) });
    expect(chunks.map(({ digest }) => digest)).toEqual(pieces.map(digestOf));
    expect(chunks.map(({ start, end }) => `${start}-${end}`)).toEqual(["0-8", "7-17", "8-21"]);
  });

  it("keeps the digest that a piece has after a splitter cut an emoji in two", async () => {
    const text = "ab😀cd😀ef";
    const pieces = [text.slice(0, 3), text.slice(3, 7), text.slice(7)];
    const { chunks } = await (await chunked(text, pieces)).read("s", "chunks");
    expect(chunks.map(({ as_split }) => as_split)).toEqual(pieces.map((piece) => digestOf(piece.toWellFormed())));
  });

  it("gives each document a list of its own, and keeps its name out of the record", async () => {
    const recorded = await record(
      stage("s", () => {
        current().chunks("chunks", "same", ["same"], { document: "first.md" });
        current().chunks("chunks", "same", [{ start: 0, end: 2 }], { document: "second.md" });
        current().chunks("chunks", "", [], { document: "emptied.md" });
      }),
    );
    const lists = await Promise.all(recorded.record("s").outputs.map(({ name }) => recorded.read("s", name)));
    expect(lists.map(({ document, chunks }) => [document.name, chunks.length])).toEqual([
      ["first.md", 1],
      ["second.md", 1],
      ["emptied.md", 0],
    ]);
    expect(JSON.stringify(recorded.record("s"))).not.toContain(".md");
  });

  it("declares a piece that is not in the document, and records the others", async () => {
    const recorded = await chunked("one two", ["one", "Title: two", "two"], undefined, { policy: "fail-closed" });
    expect(recorded.thrown).toBeUndefined();
    expect((await recorded.read("s", "chunks")).chunks).toHaveLength(2);
    expect(recorded.record("s").stagewire.not_recorded[0].reason).toMatch(/1 of 3 pieces .* number 2/);
    expect(recorded.record("s").coverage.boundaries).toMatchObject([{ kind: "not-recorded" }]);
  });

  it("cuts a secret from the name", async () => {
    const key = canary();
    const recorded = await chunked("text", ["text"], { document: `https://x.test/a?k=${key}` }, { secrets: [key] });
    expect(allBytes(recorded.dir)).not.toContain(key);
  });

  it.each([
    [[{ pageContent: "one" }], undefined, /pageContent/],
    [["one"], { document: 7 }, /`document`/],
  ])("refuses %j with %j", async (pieces, label, message) => {
    expect((await chunked("one", pieces, label, { policy: "fail-closed" })).thrown.message).toMatch(message);
  });
});
