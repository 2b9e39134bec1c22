import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { embeddedReader } from "../../src/view/report/embedded.js";
import { Embedding } from "../../src/view/report/embedding.js";
import { reportHtml } from "../../src/view/report/html.js";
import { StreamedPage } from "../../src/view/report/streamed-page.js";

test("an artifact that does not fit is left out, which is not the same as missing", async () => {
  const embedding = new Embedding();
  embedding.add("runs/a/receipts/01-a.json", Buffer.from("{}"));
  embedding.add("runs/a/artifacts/01-a/result", undefined);
  const reader = embeddedReader(embedding.result()!);
  expect(Buffer.from(await reader.read("runs/a/receipts/01-a.json", 2)).toString()).toBe("{}");
  await expect(reader.digest("runs/a/artifacts/01-a/result")).rejects.toMatchObject({ code: "left-out" });
  await expect(reader.digest("runs/a/artifacts/01-a/other")).rejects.toMatchObject({ code: "missing" });
});

test("a page is never made from only some of the records", () => {
  const embedding = new Embedding();
  embedding.add("runs/a/receipts/01-a.json", undefined);
  expect(embedding.result()).toBeUndefined();
});

test("no file's name can end the element that holds it", async () => {
  const html = await reportHtml({ format: "stagewire-report/1", files: [["</script><!--", ""]] });
  expect(html.match(/<\/script/gi)).toHaveLength(2);
  expect(JSON.parse(/id="evidence">(.*?)<\/script>/.exec(html)![1]!).files).toEqual([["</script><!--", ""]]);
});

test.each([
  ["small", Buffer.from("{}")],
  ["too large for memory", Buffer.alloc(7 * 2 ** 20, "abcde")],
  ["too large for a page", undefined],
])("a streamed page is the same page, with a record that is %s", async (_, record) => {
  const [embedding, page] = [new Embedding(), new StreamedPage()];
  for (const each of [embedding, page]) {
    each.add("</script>é", Buffer.from("x"));
    each.add("runs/a/receipts/01-a.json", record);
    each.add("runs/a/artifacts/01-a/result", undefined);
  }
  const { size, pieces } = await page.finish();
  const expected = Buffer.from(await reportHtml(embedding.result()));
  expect([size, expected.equals(await buffer(pieces()))]).toEqual([expected.length, true]);
  page.discard();
});
