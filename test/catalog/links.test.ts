import { spawnSync } from "node:child_process";
import { linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openRun, openRuns } from "../../src/entry/read.js";
import { bind, current, run, stage } from "../../src/entry/record.js";
import { recordHandler } from "../../src/entry/server.js";
import { seal } from "../../src/entry/store.js";
import { canary, warnings } from "../record/support.js";
import { root, stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { ids, json, note, record } from "./support.js";

const TRACE = "0af7651916cd43dd8448eb211c80319c";
const tagsOf = async ({ dir }) => (await openRun(dir)).tags;

async function ticketOf(store: string, id: string, options: object, before = () => {}) {
  let ticket: any;
  await record(
    store,
    id,
    () => {
      before();
      ticket = current().ticket();
    },
    options,
  );
  return ticket as string;
}

/** The answer must be the same from the runs' files, from the catalog, and once that is gone. */
async function everyWay(store: string, check: () => Promise<void>) {
  await check();
  await seal(store);
  await check();
  rmSync(join(store, "_catalog"), { recursive: true });
  await check();
}

describe("a ticket", () => {
  test("makes a job cite its request, have its tags and be erased with its user", async () => {
    const store = tempDir();
    const odd = "a&b=c; é?%+\n";
    const ticket = await ticketOf(store, "request", { tags: { user: "u-17" } }, () => current().tag({ odd }));
    const job = await record(store, "job", undefined, { ticket, tags: { queue: "mail" }, stages: [note] });
    await record(store, "quiet", () => {}, { ticket, tags: { user: "robot" } });
    await record(store, "other", undefined, { tags: { user: "u-1" } });
    expect([job.complete, await tagsOf(job)]).toEqual([true, { user: "u-17", odd, queue: "mail" }]);
    expect((await stagewire("verify", job.dir)).code).toBe(0);
    await everyWay(store, async () => {
      expect(await ids(store, "--cites", "request")).toEqual(["job", "quiet"]);
      expect(await ids(store, "--cites", join(store, "request"), "--tag", "user=robot")).toEqual(["quiet"]);
      expect(await ids(store, "--cites", "request", "--cites", "other")).toEqual([]);
      expect(await ids(store, "--cites", "req")).toEqual([]);
    });
    const { erased } = await json("erase", store, "--tag", "user=u-17", "--reason", "asked");
    expect(erased.sort()).toEqual(["job", "quiet", "request"]);
  });

  test("holds no secret or withheld text, even once its run has closed", async () => {
    const [secret, email] = [canary(), "ada@example.com"];
    let kept: any;
    const options = { tags: { user: "u-17", key: secret, email }, input: email, inputLabel: { withhold: true } };
    const early = await ticketOf(tempDir(), "a", options, () => {
      kept = current();
      kept.secret(secret);
    });
    for (const ticket of [early, kept.ticket()]) {
      expect(ticket).toContain("user=u-17");
      expect([ticket.includes(secret), ticket.includes("ada")]).toEqual([false, false]);
    }
    expect(current().ticket()).toBeUndefined();
  });

  test("that is bad gives a warning that does not quote it, and one that is absent gives none", async () => {
    const store = tempDir();
    const whole = await ticketOf(store, "request", { tags: { user: "u-17" } });
    const many = Array.from({ length: 5000 }, (_, n) => `t${n}=1`).join("&");
    const bad = [whole.slice(0, -2), "", "hunter2", 7, {}, "sw1:../up?;", "sw1:a?a+b=1;", `sw1:a?${many};`];
    const seen = warnings();
    for (const [n, ticket] of [...bad, null, undefined].entries()) {
      const closed = await record(store, `job-${n}`, undefined, { ticket, stages: [note] });
      expect([closed.complete, await tagsOf(closed)]).toEqual([true, {}]);
    }
    expect((await seen()).map(({ code }) => code)).toEqual(bad.map(() => "bad-ticket"));
    expect((await seen()).join()).not.toContain("hunter2");
    expect(await ids(store, "--cites", "request")).toEqual([]);
  });

  slowTest(
    "under the flag opens the request's run, and has the tags of its headers though the body is unread",
    async () => {
      const store = tempDir();
      const config = join(tempDir(), "config.mjs");
      writeFileSync(config, "export default { tags: ({ headers }) => ({ user: headers['x-user'] }) };");
      const program = `const { current } = await import("stagewire");
      const server = (await import("node:http")).createServer((_, response) => response.end(current().ticket()));
      server.listen(0, "127.0.0.1", async () => {
        const headers = { "x-user": "u-17", traceparent: "00-${TRACE}-b7ad6b7169203331-01", connection: "close" };
        const response = await fetch("http://127.0.0.1:" + server.address().port, { method: "POST", headers, body: "{}" });
        console.log(await response.text());
        server.close();
      });`;
      const { stdout: ticket } = spawnSync(
        process.execPath,
        ["--import", "stagewire/register", "--input-type=module", "-e", program],
        {
          cwd: root,
          encoding: "utf8",
          env: { ...process.env, STAGEWIRE_DIR: store, STAGEWIRE_CONFIG: config },
        },
      );
      expect(await tagsOf(await record(store, "job", undefined, { ticket }))).toEqual({ user: "u-17" });
      const [request] = await ids(store, "--trace", TRACE, "--tag", "user=u-17");
      expect(await ids(store, "--cites", request)).toEqual(["job"]);
    },
  );

  test("makes no difference between two runs", async () => {
    const store = tempDir();
    const job = await record(store, "job", undefined, { ticket: await ticketOf(store, "request", {}) });
    expect((await stagewire("diff", job.dir, (await record(store, "plain")).dir)).code).toBe(0);
  });

  slowTest("links a job that is killed in its first stage, before and after recovery", async () => {
    const store = tempDir();
    const ticket = await ticketOf(store, "request", { tags: { user: "u-17" } });
    const program = `const { run, stage } = await import("stagewire");
      await run(${JSON.stringify({ dir: store, id: "job", ticket, tags: { user: "robot" } })},
        stage("work", () => process.kill(process.pid, "SIGKILL")));`;
    spawnSync(process.execPath, ["--input-type=module", "-e", program], { cwd: root });
    const found = () => ids(store, "--cites", "request", "--tag", "user=u-17", "--tag", "user=robot");
    expect(await found()).toEqual(["job"]);
    expect((await json("ls", store, "--cites", "another")).unsearched).toMatchObject([{ id: "job" }]);
    await stagewire("recover", store);
    expect([await found(), await ids(store, "--state", "unclosed")]).toEqual([["job"], []]);
  });
});

test("show lists both directions of a citation", async () => {
  const store = tempDir();
  let late: any;
  let onClose = (_: unknown) => {};
  const closing = () => new Promise((resolve) => (onClose = resolve));
  const first = closing();
  const options = { dir: store, id: "request", onClose: (closed) => onClose(closed) };
  const { value: ticket } = await run(options, () => {
    late = bind(note);
    return current().ticket();
  });
  await first;
  await Promise.all([closing(), late()]);
  // Runs that start in one millisecond are listed by id, so these ids are in order too.
  await record(store, "task", undefined, { ticket });
  await record(
    store,
    "vote",
    stage("rate", () => current().from({ id: "request" })),
  );
  await record(store, "other");
  await everyWay(store, async () => {
    expect((await json("show", join(store, "request"))).citedBy).toEqual({
      runs: [
        { id: "request-later-1", as: "continuation" },
        { id: "task", as: "job" },
        { id: "vote", as: "citation" },
      ],
      unsearched: [],
    });
  });
  const shown = async (id: string) => (await stagewire("show", join(store, id))).stdout;
  expect(await shown("request")).toContain(
    "Cited by 3 runs:\n  request-later-1 (its continuation)\n  task (its job)\n",
  );
  expect(await shown("task")).toMatch(/^cites +request/m);
  expect(await shown("other")).not.toMatch(/cite/i);
});

slowTest(
  "show reads no more than 1,000 runs outside the catalog, and says what it left out",
  async () => {
    const [store, home] = [tempDir(), tempDir()];
    await record(store, "one");
    writeFileSync(join(home, "damaged"), "no archive");
    const add = (number: number) => linkSync(join(home, "damaged"), join(store, `r${number}.tar.br`));
    for (let number = 1; number < 1000; number++) add(number);
    expect((await json("show", join(store, "one"))).citedBy.unsearched).toHaveLength(999);
    add(1000);
    const { stdout, stderr } = await stagewire("show", join(store, "one"), "--json");
    expect(JSON.parse(stdout)).not.toHaveProperty("citedBy");
    expect(stderr).toMatch(/NOT RUN: the runs that cite it .* 1,001 runs are not in .*`stagewire ls --cites`/);
    expect(stderr).toMatch(/NOT RUN: the run's sources .*`stagewire sources`/);
  },
  60_000,
);

test("--trace finds a request by its traceparent, and ignores one that is not valid", async () => {
  const store = tempDir();
  const header = `00-${TRACE}-b7ad6b7169203331-01`;
  const closed: any[] = [];
  for (const traceparent of [header, `00-${TRACE}-${"0".repeat(16)}-01`, `ff${header.slice(2)}`, `${header}-x`]) {
    closed.push(
      await new Promise((onClose) => {
        const handler = recordHandler({ dir: store, onClose }, () => new Response(null, { status: 204 }));
        void handler(new Request("http://localhost/", { headers: { traceparent } }));
      }),
    );
  }
  await everyWay(store, async () => {
    for (const given of [TRACE, TRACE.toUpperCase(), header])
      expect(await ids(store, "--trace", given)).toEqual([closed[0].id]);
    expect(await ids(store, "--trace", "1".repeat(32))).toEqual([]);
  });
});

test("--has finds a whole string, wherever a value holds it", async () => {
  const store = tempDir();
  const holders = {
    row: [{ id: "A-100" }],
    json: { text: JSON.stringify({ arguments: JSON.stringify(["A-100"]) }) },
    bytes: Buffer.from('{"order":"A-\\u0031\\u00300"}'),
    map: new Map([["A-100", 1]]),
  };
  const misses = { longer: "A-1001", sentence: "Where is A-100?", lower: "a-100", member: { "A-100": 1 } };
  for (const [id, value] of Object.entries({ ...holders, ...misses })) await record(store, id, () => note(value));
  await record(
    store,
    "set",
    stage("index", () => current().set("orders", ["A-1", "A-100", { id: "B-2" }])),
  );
  await record(store, "input", undefined, { input: ["A-100", "B-2"] });
  await record(store, "withheld", undefined, { input: "A-100 again", inputLabel: { withhold: true } });
  await everyWay(store, async () => {
    const { runs, unsearched } = await json("ls", store, "--has", "A-100");
    expect(runs.map(({ id }) => id).sort()).toEqual([...Object.keys(holders), "set", "input"].sort());
    expect(unsearched).toMatchObject([{ id: "withheld" }]);
    const both = [];
    for await (const run of openRuns(store, { has: ["A-100", "B-2"] })) both.push(run.id);
    expect(both.sort()).toEqual(["input", "set"]);
    expect((await json("usage", store, "--has", "A-100")).unsearched).toContainEqual(unsearched[0]);
  });
  expect((await json("erase", store, "--has", "A-1001", "--reason", "asked", "--dry-run")).erased).toEqual(["longer"]);
});

test.each([
  [["--has", ""], "empty"],
  [["--cites", "a b"], "a run's id"],
  [["--trace", "b7ad6b7169203331"], "32 hex digits"],
])("%j is refused", async (flags, words) => {
  expect(await stagewire("ls", tempDir(), ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
});

slowTest("export and report take the filters, and name what those could not judge", async () => {
  const [store, out] = [tempDir(), tempDir()];
  for (const id of ["ada-1", "ben-1", "ada-2"]) await record(store, id, () => note(id.slice(0, 3)));
  await record(store, "hidden", undefined, { input: "somebody", inputLabel: { withhold: true } });
  await seal(store);
  const [zip, page] = [join(out, "a.zip"), join(out, "a.html")];
  const pack = await json("export", store, "--has", "ada", "--out", zip);
  expect(pack).toMatchObject({ runs: [{ id: "ada-1" }, { id: "ada-2" }], unsearched: [{ id: "hidden" }] });
  expect((await stagewire("verify", zip)).code).toBe(0);
  const named = [join(store, "ada-2"), join(store, "ben-1")];
  expect((await json("export", ...named, "--has", "ada", "--out", zip, "--force")).runs).toMatchObject([
    { id: "ada-2" },
  ]);

  expect((await stagewire("report", store, "--has", "ada", "--out", page)).stdout).toContain("hidden: data of");
  await stagewire("report", join(store, "ada-1"), join(store, "ada-2"), "--out", join(out, "named.html"));
  expect(readFileSync(page, "utf8") === readFileSync(join(out, "named.html"), "utf8")).toBe(true);
  for (const command of ["report", "export"]) {
    const none = await stagewire(command, store, "--tag", "user=nobody", "--out", join(out, "none"));
    expect(none).toMatchObject({ code: 2, stderr: expect.stringContaining("No run passes") });
  }
});
