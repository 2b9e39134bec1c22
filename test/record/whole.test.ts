// What a run must hold, or else declare, before it may look whole.
import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { drain, stage } from "../../src/entry/record.js";
import { recordHandler } from "../../src/entry/server.js";
import { Placeholder } from "../../src/format/index.js";
import { OpenRun } from "../../src/record/run/open-run.js";
import { gate } from "../integrations/server/support.js";
import { tempDir } from "../support/project.js";
import { allBytes, record } from "./support.js";

async function vendor(answer: string) {
  const server = createServer((_, response) => response.end(answer));
  await new Promise<void>((ready) => server.listen(0, "127.0.0.1", ready));
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as any).port}`;
}

test("a stage that drain closes keeps its arguments and its finished exchanges", async () => {
  const [url, charged] = [await vendor("ch_4711"), gate()];
  const pay = stage("pay", async (order: string) => {
    await (await fetch(url, { method: "POST", body: order })).text();
    charged.open();
    await gate();
  });
  const closing = record(() => void pay("order 88"), { stages: [pay] });
  await charged;
  await drain({ timeout: 1 });
  const recorded = await closing;
  expect(recorded.record("pay").outcome.status).toBe("never-ended");
  expect(recorded.record("pay").stagewire.exchanges).toMatchObject([{ state: "complete" }]);
  expect([await recorded.read("pay", "arg0"), recorded.closed.complete]).toEqual(["order 88", false]);
  expect(allBytes(recorded.dir)).toContain("ch_4711");
});

test("times keep their order when the system's clock steps back", async () => {
  const url = await vendor("ok");
  const first = stage("first", () => 1);
  const second = stage("second", async () => {
    const answer = fetch(url);
    vi.spyOn(Date, "now").mockReturnValue(Date.now() - 60_000);
    await (await answer).text();
  });
  onTestFinished(() => void vi.restoreAllMocks());
  const recorded = await record(() => first() && second());
  const { time, stagewire } = recorded.record("second");
  const [exchange] = stagewire.exchanges;
  const times = [recorded.record("first").time.ended, time.started, exchange.started, exchange.ended, time.ended];
  expect(times).toEqual(times.toSorted());
});

test.each([
  ["is", (proxy) => proxy],
  ["holds", (proxy) => ({ rows: [proxy] })],
])("a result that %s a Proxy leaves the run incomplete, and runs no trap", async (_, wrap) => {
  const trapped = vi.fn();
  const proxy = new Proxy({ total: 1 }, new Proxy({}, { get: trapped }));
  const find = stage("find", () => wrap(proxy));
  const recorded = await record(() => void find(), { stages: [find] });
  expect(recorded.closed.complete).toBe(false);
  expect(trapped).not.toHaveBeenCalled();
});

test("a Proxy among the arguments, as a database's client is, leaves the run complete", async () => {
  const find = stage("find", (_client: object) => '{"$placeholder":"proxy"}');
  expect((await record(() => find(new Proxy({}, {})), { stages: [find] })).closed.complete).toBe(true);
});

test("an instance keeps its data beside a function, and a client in it stays a placeholder", async () => {
  class Vendor {
    baseURL = "https://vendor.example";
    send = () => {};
  }
  class Order {
    client = "Acme";
    format = () => "";
    vendor = new Vendor();
  }
  const order = await (await record(() => stage("find", () => new Order())())).read("find");
  expect({ ...order }).toEqual({
    client: "Acme",
    format: new Placeholder("function"),
    vendor: new Placeholder("instance", "Vendor"),
  });
});

test("an error's causes are kept, without their secrets", async () => {
  const cause = new Error("refused", { cause: { reason: "fraud", password: "hunter2-Zq7x9" } });
  const recorded = await record(stage("charge", () => Promise.reject(new Error("declined", { cause }))));
  expect(recorded.record("charge").stagewire.error.cause).toMatch(/^refused; caused by reason=fraud password=\*+$/);
});

test("under fail-closed, a request whose body cannot be stored is not answered", async () => {
  const full = Object.assign(new Error("no space left"), { code: "ENOSPC" });
  vi.spyOn(OpenRun.prototype, "openSpool").mockImplementation(() => {
    throw full;
  });
  onTestFinished(() => void vi.restoreAllMocks());
  const answer = async (policy: "fail-closed" | "fail-open") => {
    const handler = recordHandler({ dir: tempDir(), policy }, async (request) =>
      Response.json((await request.arrayBuffer()).byteLength),
    );
    return (await handler(new Request("http://app.example/", { method: "POST", body: randomBytes(1e7) }))).text();
  };
  await expect(answer("fail-closed")).rejects.toThrow(/request.body.*The disk is full/);
  expect(await answer("fail-open")).toBe("10000000");
  await drain();
});
