// Past 8 MiB, a stage call's finished bodies wait on disk. They must be treated like those in memory.
import { expect, test } from "vitest";
import { current, stage } from "../../src/entry/record.js";
import { ok, rawServer } from "../support/raw-server.js";
import { allBytes, canary, record } from "./support.js";

async function afterNineMegabytes(text: string, then: () => void) {
  const bodies = [...new Array(3).fill("x".repeat(3 * 2 ** 20)), `${"y".repeat(2.5 * 2 ** 20)} ${text}`];
  const server = await rawServer(({ send }) => send(ok(bodies.shift(), "Connection: close")));
  const crawl = stage("crawl", async () => {
    while (bodies.length > 0) await (await fetch(server.origin)).text();
    then();
  });
  return record(() => crawl());
}

test("a secret that is learned later in the stage is cut from a body on disk", async () => {
  const key = canary();
  const { dir } = await afterNineMegabytes(`before ${key} after`, () => current().secret(key));
  expect(allBytes(dir).includes(key)).toBe(false);
  expect(allBytes(dir).includes(`before ${"*".repeat(key.length)} after`)).toBe(true);
});

test("only the body that holds withheld text is withheld", async () => {
  const address = "ada@example.org";
  const lookUp = stage("look-up", () => address, { output: { withhold: true } });
  const run = await afterNineMegabytes(address, lookUp);
  const { exchanges } = run.record("crawl").stagewire;
  expect(exchanges.map(({ response }) => response.no_body)).toEqual([undefined, undefined, undefined, "withheld"]);
});
