import { expect, test } from "vitest";
import { startDriverCall } from "../../src/capture/drivers/calls.js";
import { currentOwner } from "../../src/capture/http/transports/hooks.js";
import { stage } from "../../src/entry/record.js";
import { diff, rederive, replay } from "../../src/entry/replay.js";
import { closedRun, ingest, REFUNDS, SHIPPING } from "../lineage/support.js";
import { stagewire, tempDir } from "../support/project.js";

const call = (name, id, args, result) =>
  startDriverCall(currentOwner(), () => ({ stage: name, instrument: { id, version: "1" }, args }))?.finish(result);

const lookUp = (price = "10", table = 20000) =>
  stage(
    "look-up",
    () => {
      const columns = ["id", "price", "body"].map((name) => ({ name, type: 25, table }));
      const rows = [
        { id: "7", price, body: REFUNDS },
        { id: "8", price: null, body: "\x1b[2J<b>" },
      ];
      const args = { statement: "select *\n  from docs where shop = $1", parameters: [{ name: "shop", value: "3" }] };
      call("stagewire.sql", "postgres", args, { columns, rows, command: "SELECT 2" });
      call("stagewire.redis", "redis", { command: ["SET", "last", SHIPPING] }, { status: "OK" });
      call("stagewire.redis", "redis", { command: ["HGETALL", "user:7"] }, { map: ["name", "Ada", "seen", [1, null]] });
      const params = { name: "track", arguments: { order: "A-1" } };
      call("stagewire.mcp", "track", { params }, { content: [{ type: "text", text: "In Leipzig." }] });
      return price;
    },
    { rederivable: true, instrument: { id: "look-up", version: "1" } },
  );

const recorded = (dir = tempDir(), work = lookUp()) => closedRun(dir, () => work(), { stages: [work], input: "x" });
const shown = async (...args) => (await stagewire(...args)).stdout;

test("show prints each call on a line, and rows as a table", async () => {
  const { dir } = await recorded();
  const run = await shown("show", dir);
  expect(run).toContain("select * from docs where shop = $1 → 2 rows");
  expect(run).toContain(`SET last "${SHIPPING}" → OK`);
  expect(run).toContain("HGETALL user:7 → 2 fields");
  expect(run).toContain('track {"order":"A-1"} → In Leipzig.');
  const sql = await shown("show", dir, "stagewire.sql");
  expect(sql).toMatch(/│ \$1 +shop +3\n/);
  expect(sql).toMatch(/│ id +price +body\n +│ 7 +10 +Refunds take.*\n +│ 8 +NULL /);
  expect(sql).not.toContain("\x1b[2J");
  expect(await shown("show", dir, "stagewire.redis#2")).toMatch(
    /"name" => "Ada"\n.*"seen" => 1\) \(integer\) 1\n.*2\) \(nil\)/,
  );
});

test("diff names a changed row as the cause, and another database's table ids are no change", async () => {
  const [a, b, copy] = [
    await recorded(),
    await recorded(undefined, lookUp("12")),
    await recorded(undefined, lookUp("10", 30000)),
  ];
  const { stages } = await diff(a.dir, b.dir);
  expect(stages[0]).toMatchObject({
    request: "select * from docs where shop = $1",
    verdict: "first-difference",
    causes: [{ kind: "row", path: "[7].price", before: '"10"', after: '"12"' }],
  });
  expect(stages.find(({ node }) => node === "look-up")).toMatchObject({
    verdict: "downstream",
    after: ["stagewire.sql"],
  });
  expect(await shown("diff", a.dir, b.dir)).toContain('row [7].price "10" → "12"');
  expect((await stagewire("diff", a.dir, copy.dir)).code).toBe(0);
});

test("--grep finds a row, and a command or a statement as it is shown", async () => {
  const store = tempDir();
  const { id } = await recorded(store);
  for (const text of ["14 days", "hgetall user:7", "* from docs", "Leipzig"])
    expect(await shown("ls", store, "--grep", text), text).toContain(id);
  expect(await shown("ls", store, "--grep", "hgetall user:8")).not.toContain(id);
});

test("a row that is a chunk was retrieved, and a chunk that was only written was not", async () => {
  const store = tempDir();
  await ingest(store, { "refunds.md": REFUNDS, "shipping.md": SHIPPING });
  const sources = await shown("sources", (await recorded(store)).dir);
  expect(sources).toMatch(/refunds\.md[\s\S]*retrieved/);
  expect(sources).not.toContain("shipping.md");
});

test("replay and rederive give no PASS for a driver's call that was not answered, and the stage around it can be stubbed", async () => {
  const work = lookUp();
  const { dir } = await recorded(undefined, work);
  // These calls are recorded without being sent, so no server is asked for their answers.
  const { rows } = await replay(dir, () => work());
  expect(rows.filter(({ code }) => code === "request-not-made")).toHaveLength(4);
  const stubbed = await replay(dir, () => work(), { stub: ["look-up"] });
  expect(stubbed.rows.filter(({ result }) => result !== "PASS")).toMatchObject([{ code: "stubbed" }]);
  expect(new Set((await rederive(dir, { work })).rows.map(({ result }) => result))).toEqual(new Set(["NOT-RUN"]));
});
