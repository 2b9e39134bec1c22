import { expect, test } from "vitest";
import { embeddedReader } from "../../src/view/report/embedded.js";
import { Embedding } from "../../src/view/report/embedding.js";
import { reportHtml } from "../../src/view/report/html.js";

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
