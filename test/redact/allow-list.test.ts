// Users read the allow-lists in the TSDoc of `keep`, which cannot import them.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const source = (path: string) => readFileSync(new URL(`../../src/${path}`, import.meta.url), "utf8");
const namesIn = (text: string, list: RegExp) => list.exec(text)![1]!.match(/[\w:-]+/g)!;

test.each([
  ["headers", /HEADERS = names\(`([^`]+)`/, /HTTP headers\. These are always kept:([\s\S]+?)HTTP\/2's pseudo-fields/],
  ["query parameters", /QUERY = names\("([^"]+)"/, /query parameters\. These are always kept:([^.]+)\./],
])("the TSDoc of `keep` lists exactly the %s that are kept", (_, inCode, inDoc) => {
  const kept = namesIn(source("redact/head.ts"), inCode).filter((name) => !name.startsWith(":"));
  expect(namesIn(source("record/api/options.ts"), inDoc)).toEqual(kept);
});
