import { get } from "node:http";
import { expect, test } from "vitest";
import { stage } from "../../src/entry/record.js";
import { serve } from "../replay/support.js";
import { allBytes, record } from "./support.js";

test.each([
  ["fetch", (url) => fetch(url).then((response) => response.text())],
  ["node:http", (url) => new Promise((done) => get(url, (response) => response.resume().on("end", done)))],
])("a request of %s that goes out after its stage is counted, without its URL", async (_, send) => {
  const { url } = await serve((_, response) => response.end("ok"));
  let sent: unknown;
  const drain = stage("drain", async () => {
    sent = send(`${url}/users/somebody-else`);
    for (let turn = 0; turn < 20; turn++) await 0;
  });
  const run = await record(() => drain().then(() => sent), { stages: [drain] });
  expect(run.record("stagewire.close").stagewire.outside_calls).toMatchObject([{ origin: url, count: "1" }]);
  expect(allBytes(run.dir)).not.toContain("somebody-else");
  expect(run.closed.complete).toBe(false);
});

test("a stage that ends before its request is answered leaves the run incomplete", async () => {
  let arrived: (response: unknown) => void;
  const { url } = await serve((_, response) => arrived(response));
  let [answer, response]: any[] = [];
  const notify = stage("notify", async () => {
    answer = fetch(url);
    response = await new Promise((resolve) => {
      arrived = resolve;
    });
  });
  const run = await record(notify, { stages: [notify] });
  response.end();
  await answer;
  expect(run.record("notify").stagewire.exchanges).toMatchObject([{ state: "partial" }]);
  expect(run.record("notify").coverage.boundaries).toMatchObject([{ kind: "not-recorded" }]);
  expect(run.closed.complete).toBe(false);
});

test("a request that its stage cancelled stays in the record, and the run is complete", async () => {
  const { url } = await serve(() => {});
  const call = stage("call", async () => {
    const controller = new AbortController();
    const answer = fetch(url, { signal: controller.signal });
    for (let turn = 0; turn < 20; turn++) await 0;
    controller.abort();
    await answer;
  });
  const run = await record(() => call().catch(() => {}), { stages: [call] });
  expect([run.record("call").stagewire.exchanges.length, run.closed.complete]).toEqual([1, true]);
});
