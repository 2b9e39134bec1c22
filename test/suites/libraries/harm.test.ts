import { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { MessageChannel } from "node:worker_threads";
import { expose, wrap } from "comlink";
import knex from "knex";
import { createTracker, MockClient } from "knex-mock-client";
import mongoose from "mongoose";
import { describe, expect, it, onTestFinished } from "vitest";
import winston from "winston";
import { run, stage } from "../../../src/entry/record.js";
import { allBytes, record } from "../../record/support.js";
import { tempDir } from "../../support/project.js";

it("a winston logger in a result is not patched, and others' lines are not stored", async () => {
  const lines: string[] = [];
  const stream = new Writable({ write: (line, _, next) => next(void lines.push(String(line))) });
  const logger = winston.createLogger({ transports: [new winston.transports.Stream({ stream })] });
  const keys = Reflect.ownKeys(logger);
  const handle = stage("handle", (n) => ({ n, logger, child: logger.child({ n }) }));
  const { closed, dir } = await run({ dir: tempDir(), stages: [handle] }, async () => {
    for (let n = 0; n < 200; n++) handle(n);
    expect(Reflect.ownKeys(logger)).toEqual(keys);
    logger.info("another request's line");
    await sleep(5);
  });
  expect([(await closed).complete, lines]).toEqual([true, [expect.stringContaining("another request")]]);
  expect(allBytes(dir)).not.toContain("another request");
});

describe("a knex builder", () => {
  const db = knex({ client: MockClient });
  createTracker(db)
    .on.select("users")
    .response([{ id: 1 }]);
  const users = stage("users", () => db("users").select("id"));

  it("that nobody awaits does not hold the run open", { timeout: 60_000 }, async () => {
    const recorded = await record(() => db("orders").whereIn("user", users()).toString(), { stages: [users] });
    expect([recorded.value, recorded.closed.complete]).toEqual([
      'select * from "orders" where "user" in (select "id" from "users")',
      false,
    ]);
  });

  it("is recorded when it is awaited or caught, after more building", async () => {
    const recorded = await record(async () => [await users().where("id", 1), await users().catch(() => [])]);
    expect([await recorded.read("users"), await recorded.read("users#2")]).toEqual([[{ id: 1 }], [{ id: 1 }]]);
    expect(recorded.value).toEqual([[{ id: 1 }], [{ id: 1 }]]);
  });
});

describe("a mongoose query", () => {
  const User = mongoose.model("User", new mongoose.Schema({ name: String }, { autoCreate: false, autoIndex: false }));
  // In place of a server.
  Object.assign(User.collection, {
    findOne: async ({ name }) => (name ? { name } : Promise.reject(new Error("down"))),
  });
  const find = stage("find", (filter) => User.findOne(filter).lean());

  it.each([
    ["await", (query) => query],
    ["exec()", (query) => query.exec()],
    ["finally()", (query) => query.finally(() => {})],
  ])("is itself, and is recorded through %s", async (_, use) => {
    const recorded = await record(() => {
      const query = find({ name: "Ada" });
      expect([query.model === User, query.where("name") === query, query.clone().getFilter()]).toEqual([
        true,
        true,
        { name: "Ada" },
      ]);
      return use(query);
    });
    expect([recorded.value, await recorded.read("find")]).toEqual([{ name: "Ada" }, { name: "Ada" }]);
  });

  it("fails as it does bare", async () => {
    const recorded = await record(() => find({}).catch((error) => error.message));
    expect([recorded.value, recorded.record("find").outcome.body]).toEqual(["down", "down"]);
  });
});

it("a Comlink proxy sends no message for being returned or passed", async () => {
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port1.close());
  const received: unknown[] = [];
  port1.on("message", ({ type, path }) => received.push([type, path]));
  expose({ math: { add: (a, b) => a + b } }, port1 as any);
  const remote: any = wrap(port2 as any);
  const pass = stage("pass", (proxy) => proxy);
  const recorded = await record(
    async () => {
      const math = remote.math;
      return [pass(math) === math, await pass(math).add(1, 2)];
    },
    { stages: [pass] },
  );
  expect([recorded.value, received, recorded.closed.complete]).toEqual([[true, 3], [["APPLY", ["math", "add"]]], true]);
});
