import { expect, test } from "vitest";
import { startDriverCall } from "../../src/capture/drivers/calls.js";
import { currentOwner } from "../../src/capture/http/transports/hooks.js";
import { current, recordDriver, stage } from "../../src/entry/record.js";
import { allBytes, PINNED, record, warnings } from "./support.js";

const SQL = "stagewire.sql";

const start = (parameter = "ada") =>
  startDriverCall(currentOwner(), () => ({
    stage: SQL,
    instrument: { id: "postgres", version: "3" },
    peer: "postgres://db.internal:5432",
    args: { statement: "select $1", parameters: [parameter] },
    plain: ["statement"],
  }));

test("a driver's call is a nested stage that nobody declares, even in a strict run", async () => {
  const find = stage("find", () => start()?.finish({ rows: ["a row"] }), {
    rederivable: true,
    instrument: PINNED,
    output: "externally-sourced",
  });
  const run = await record(() => find(), { stages: [find], strict: true, policy: "fail-closed" });
  expect(run.closed.complete).toBe(true);
  expect(run.record(SQL).stagewire).toMatchObject({ parent: "find", peer: "postgres://db.internal:5432" });
  expect(run.entry(SQL, "result").trust_class).toBe("externally-sourced");
  expect(await run.read(SQL)).toEqual({ rows: ["a row"] });
  expect(run.record("find").instrument.rederivable).toBe("false");
  expect(run.record("find").coverage.completeness).toBe("complete");
});

test("drivers: false records no call", async () => {
  expect((await record(() => start(), { drivers: false })).value).toBeUndefined();
});

test.each([
  { wire: { withhold: true } },
  { output: { withhold: true } },
  { output: { withhold: true }, wire: { withhold: false } },
  { inputs: [{ withhold: true }] },
])("parameters, rows and errors are withheld inside a stage with %j", async (options) => {
  const inner = stage("inner", () => {
    const call = start("the parameter");
    call?.item("the later row");
    call?.finish("the first row");
    start()?.fail(new Error("the message"), "the detail");
  });
  const outer = stage("outer", (_: string) => inner(), options);
  const run = await record(() => outer("someone"));
  expect(allBytes(run.dir)).not.toMatch(/the (parameter|later row|first row|message|detail)/);
  expect(await run.read(SQL, "statement")).toBe("select $1");
});

test("a secret that is learned later is cut from a call and its peer", async () => {
  const find = stage("find", () => {
    const call = start("hunter2");
    call?.item({ note: "hunter2" });
    call?.finish("hunter2");
    current().secret(/hunter2|db\.internal/);
  });
  expect(allBytes((await record(() => find())).dir)).not.toMatch(/hunter2|db\.internal/);
});

test("a call that never ends is a gap", async () => {
  const find = stage("find", () => void start()?.item("a row"));
  const run = await record(() => find(), { stages: [find], closeTimeout: 1 });
  expect(run.closed.complete).toBe(false);
  expect(run.entry(SQL, "rest").partial).toMatch(/more was due/);
});

test("recordDriver says when it does not know a client", async () => {
  const seen = warnings();
  const client = {};
  expect(recordDriver(client)).toBe(client);
  expect((await seen()).map(({ code }) => code)).toEqual(["unknown-driver"]);
  expect(() => recordDriver("postgres://db" as never)).toThrow(/a client or a pool/);
});

test("a call is withheld if its stage withholds an input afterwards", async () => {
  const find = stage("find", () => {
    start("the parameter")?.finish("the row");
    current().input("patient", "Ada Lovelace", { withhold: true });
  });
  const run = await record(() => find());
  expect(allBytes(run.dir)).not.toMatch(/the (parameter|row)/);
  expect(await run.read(SQL, "statement")).toBe("select $1");
});

test.each(["before", "after"])("a plain password that is given %s a call is cut from it alone", async (when) => {
  const login = stage("login", (_: object) => "the sunshine state");
  const run = await record(() => {
    if (when === "before") login({ password: "sunshine" });
    start("sunshine")?.finish({ rows: [{ hint: "is sunshine" }] });
    if (when === "after") login({ password: "sunshine" });
  });
  expect(await run.read(SQL, "parameters")).toEqual(["********"]);
  expect(await run.read(SQL)).toEqual({ rows: [{ hint: "is ********" }] });
  expect(await run.read("login")).toBe("the sunshine state");
});

test("password hashes are cut by their column's name and by their shape", async () => {
  const row = {
    password_hash: "c0ffee",
    passwordDigest: "c0ffee",
    a: `$2b$10$${"c0ffee./Zq".repeat(5)}abc`,
    b: "$argon2id$v=19$m=65536,t=3,p=4$c0ffeeZXNhbHRzb21l$RdescudvJCsgt3ub+b+dWRWJTmaaJObG",
    commit_hash: "decade",
  };
  const bytes = allBytes((await record(() => start()?.finish({ rows: [row] }))).dir);
  expect(bytes).not.toMatch(/c0ffee[".Z]/);
  expect(bytes).toContain('"decade"');
});
