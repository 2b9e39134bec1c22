// erase exits with 0 only if nothing that matches is left, and the commands that meet it raise no false alarm.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { listRuns, sampleRuns } from "../../src/entry/audit.js";
import { current, run, stage } from "../../src/entry/record.js";
import { recordHandler } from "../../src/entry/server.js";
import { erase, push, recover, seal } from "../../src/entry/store.js";
import { verify } from "../../src/entry/verify.js";
import { noteAbandoned } from "../../src/files/journal.js";
import { unlessSealed } from "../../src/manage/leaving.js";
import { openStore } from "../../src/read/locate.js";
import { cli, exec, root, stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { check, edit, failures, numbered, snapshot, storeOf } from "./support.js";

const ADA = "ada@example.org";
const reason = "request 7";
const echo = stage("echo", (value?: unknown) => value);

const record = async (dir: string, id: string, fn: () => unknown, options = {}) =>
  (await run({ dir, id, ...options }, () => void fn())).closed;

async function erased(dir: string, ...flags: string[]) {
  const { code, stdout } = await stagewire("erase", dir, ...flags, "--reason", reason, "--json");
  return [code, ...JSON.parse(stdout).erased];
}

function once(work: () => unknown) {
  let isDone = false;
  return () => {
    if (!isDone) work();
    isDone = true;
  };
}

const commandNow = (...args: string[]) => execFileSync(process.execPath, [cli, ...args]);

function killedRun(dir: string, options: object, body: string) {
  const program = `const { run, stage, current } = require("stagewire");
    run(${JSON.stringify({ dir, id: "killed", ...options })}, () => { ${body}; process.kill(process.pid, "SIGKILL"); })`;
  return exec(process.execPath, ["-e", program], { cwd: root });
}

test("every value that a tag has had finds its run, sealed or not, and a repeated --tag needs both", async () => {
  const [dir, long] = [tempDir(), "x".repeat(2000)];
  await record(dir, "a", () => {
    for (const user of ["u-1", "u-2", 3]) current().tag({ user, none: null });
    echo();
    current().tag({ user: `${long}a` });
  });
  await record(dir, "b", () => current().tag({ user: `${long}b` }), { tags: { user: "u-1" } });
  for (const _ of ["unsealed", "sealed"]) {
    for (const user of ["u-2", "3", `${long}a`])
      expect(await erased(dir, "--tag", `user=${user}`, "--dry-run")).toEqual([0, "a"]);
    expect(await erased(dir, "--tag", "user=u-2", "--tag", "user=u-1", "--dry-run")).toEqual([0, "a"]);
    await seal(dir);
  }
  expect((await listRuns(dir))[0].tags).toEqual({ user: expect.stringMatching(/^x{1007}…\w{16}$/) });
});

test("a tag is not cut for being a cookie, and one that was cut leaves a doubt", async () => {
  const [dir, user] = [tempDir(), randomUUID()];
  const closed = new Promise((onClose) => {
    const handler = recordHandler({ dir, onClose }, async () => {
      current().tag({ user });
      return new Response("ok");
    });
    handler(new Request("http://app.example/", { headers: { cookie: `id=${user}` } })).then((answer) => answer.text());
  });
  const { id } = (await closed) as { id: string };
  await record(dir, "cut", echo, { tags: { user: ADA }, input: ADA, inputLabel: { withhold: true } });
  await seal(dir);
  expect(await erased(dir, "--tag", `user=${user}`)).toEqual([0, id]);
  expect(await erased(dir, "--tag", `user=${ADA}`)).toEqual([2]);
});

test.each([false, true])(
  "a run that was killed before any record is found by its tags (packed: %s)",
  async (packed) => {
    const dir = tempDir();
    await killedRun(dir, { packed, tags: { user: "u-1" } }, 'current().tag({ user: "u-2" })');
    for (const _ of ["open", "recovered"]) {
      for (const user of ["u-1", "u-2"])
        expect(await erased(dir, "--tag", `user=${user}`, "--dry-run")).toEqual([0, "killed"]);
      expect(await erased(dir, "--tag", "user=u-3")).toEqual([0]);
      expect(await erased(dir, "--older-than", "2999-01-01", "--dry-run")).toEqual([0, "killed"]);
      await recover(join(dir, "killed"));
    }
  },
);

test("--grep reads the spool that a kill left in a recovered run", async () => {
  const dir = tempDir();
  await killedRun(dir, {}, "");
  expect(await erased(dir, "--grep", ADA)).toEqual([2]);
  await recover(join(dir, "killed"));
  writeFileSync(join(dir, "killed/spool-1.tmp"), `to ${ADA}`);
  expect(await erased(dir, "--grep", ADA)).toEqual([0, "killed"]);
});

test.each([
  ["a fact", () => stage("s", () => current().assert({ customer: ADA }))()],
  ["a URL's path", () => echo(`https://crm.example/people/${encodeURIComponent(ADA)}`)],
  ["base64", () => echo(`data:text/plain;base64,${btoa(`to ${ADA}`)}`)],
  ["binary bytes", () => echo(Buffer.from(`\xff\x00${ADA}\xfe`, "latin1"))],
  ["UTF-16", () => echo(Buffer.concat([Buffer.of(0xff), Buffer.from(ADA, "utf16le")]))],
  ["gzip", () => echo(gzipSync(ADA))],
])("--grep finds a text in %s, and rules out another", async (_, fn) => {
  const dir = tempDir();
  await record(dir, "a", fn);
  expect(await erased(dir, "--grep", "bob@example.org")).toEqual([0]);
  expect(await erased(dir, "--grep", ADA)).toEqual([0, "a"]);
});

test("each filter that is given twice must hold twice, and another flag is refused", async () => {
  const dir = tempDir();
  await record(dir, "both", () => [echo("red"), stage("other", () => "green")()]);
  await record(dir, "one", () => echo("red"));
  const dry = (...flags: string[]) => erased(dir, ...flags, "--dry-run");
  expect(await dry("--grep", "green", "--grep", "red")).toEqual([0, "both"]);
  expect(await dry("--stage", "other", "--stage", "echo")).toEqual([0, "both"]);
  expect(await dry("--outcome", "error", "--outcome", "ok")).toEqual([0]);
  expect(await dry("--state", "sealed", "--state", "unsealed")).toEqual([0]);
  expect(await dry("--since", "2999-01-01", "--since", "1d")).toEqual([0]);
  expect(await dry("--older-than", "1y", "--older-than", "2999-01-01")).toEqual([0]);
  const twice = await stagewire("erase", dir, "--grep", "red", "--reason", "another", "--reason", reason);
  expect(twice).toMatchObject({ code: 2, stderr: expect.stringContaining("--reason takes one value") });
});

test.each(["a, b", "runs/a", "a.tar.br"])("the hold %j names no run, and stops the erasure", async (held) => {
  const dir = await storeOf("a", "b");
  const before = snapshot(dir);
  await expect(erase(dir, { ids: ["a"], reason, policy: { hold: [held] } })).rejects.toThrow(/has no such run/);
  expect(snapshot(dir)).toEqual(before);
});

test("neither a stray file, a draft nor a restored copy outlives an erasure", async () => {
  const [dir, backup] = [tempDir(), tempDir()];
  await record(dir, "a", () => echo(ADA), { packed: true, tags: { user: "u-1" } });
  mkdirSync(join(dir, "a"));
  writeFileSync(join(dir, "a/notes.txt"), "seen");
  cpSync(join(dir, "a.tar.br"), join(dir, `.stagewire-draft-${randomUUID()}`));
  cpSync(dir, backup, { recursive: true });
  for (const _ of ["first", "restored"]) {
    expect(await erased(dir, "--tag", "user=u-1")).toEqual([0, "a"]);
    expect(Object.keys(snapshot(dir)).filter((path) => !path.startsWith("_"))).toEqual(["a/ERASED.json"]);
    cpSync(backup, dir, { recursive: true });
  }
});

test("two runs that are alike in all that they were given have different salts", async () => {
  const salts = await Promise.all(
    [await storeOf("a"), await storeOf("a")].map(
      (dir) => JSON.parse(readFileSync(join(dir, "a/receipts/01-shout.json"), "utf8")).stagewire.salt,
    ),
  );
  expect(salts[0]).toMatch(/^[\da-f]{32}$/);
  expect(salts[0]).not.toBe(salts[1]);
});

test.runIf(process.platform === "linux")(
  "another boot is dead only if it has not written since this one began",
  async () => {
    const dir = tempDir();
    await killedRun(dir, {}, "");
    const journal = join(dir, "killed/OPEN.jsonl");
    edit(journal, (text) => text.replace(/"boot":"[^"]+"/, '"boot":"another"'));
    await expect(recover(join(dir, "killed"))).rejects.toMatchObject({ code: "writer-unknown" });
    expect(await erased(dir, "--older-than", "2999-01-01")).toEqual([1]);
    for (const path of [journal, join(dir, "killed/receipts")]) utimesSync(path, 1, 1);
    expect(await recover(join(dir, "killed"))).toMatchObject({ state: "recovered" });
  },
);

test("the note that a run was given up is tried until it is written", async () => {
  let tries = 0;
  const line = await new Promise<string>((written) =>
    noteAbandoned({
      note(text) {
        if (tries++ === 0) throw Object.assign(new Error("no descriptor"), { code: "EMFILE" });
        written(text);
      },
    }),
  );
  expect(JSON.parse(line)).toEqual({ abandoned: true });
});

slowTest("push --remove keeps what a seal took meanwhile, and seal leaves what is being removed", async () => {
  // More runs than a push sends at once, so that some are still there when the first has gone.
  const dir = await storeOf(...numbered(20));
  const { kept } = await push(dir, tempDir(), { remove: true, onProgress: once(() => commandNow("seal", dir)) });
  expect(kept?.length).toBeGreaterThan(0);
  await record(dir, "going", echo);
  await unlessSealed(await openStore(dir), "going", async () => {
    expect(await seal(dir)).toMatchObject({ batches: [], broken: [] });
    rmSync(join(dir, "going"), { recursive: true });
  });
  expect(failures(await check(dir))).toEqual([]);
  expect(existsSync(join(dir, "_new/going"))).toBe(true);
  await seal(dir, { new: true });
  expect(readdirSync(join(dir, "_new"))).toEqual(["_wanted"]);
});

slowTest.each(["verify", "ls", "sample"])(
  "%s sees no damage in runs that are erased while it works",
  async (command) => {
    const [dir, out] = [await storeOf(...numbered(40)), join(tempDir(), "pack.zip")];
    await seal(dir);
    const onProgress = once(() => commandNow("erase", dir, "--older-than", "2999-01-01", "--reason", reason));
    if (command === "verify") expect(failures(await verify(dir, { onProgress }))).toEqual([]);
    else if (command === "ls") {
      const states = (await listRuns(dir, { onProgress })).map(({ state }) => state);
      expect(states.filter((state) => state !== "sealed" && state !== "erased")).toEqual([]);
    } else {
      const { runs } = await sampleRuns(dir, { seed: "s", count: 30, out, onProgress });
      expect(new Set(runs.map(({ state }) => state))).toEqual(new Set(["erased"]));
      expect(failures(await verify(out))).toEqual([]);
    }
  },
);

slowTest("verify in the middle of an erasure gives no verdict", async () => {
  const dir = await storeOf(...numbered(12));
  let calls = 0;
  let code: unknown;
  // The first twelve calls come before the tombstones.
  function onProgress() {
    if (++calls !== 13) return;
    try {
      commandNow("verify", dir);
    } catch (error) {
      code = error.status;
    }
  }
  await erase(dir, { ids: numbered(12), reason, onProgress });
  expect(code).toBe(2);
  expect((await stagewire("verify", dir)).code).toBe(0);
});

slowTest.for(["sealed", "unsealed"])("erase makes room on a full disk, with %s runs", async (state, { skip }) => {
  if ((await exec("unshare", ["-rm", "true"])).code !== 0) skip("this system gives no private mounts");
  const dir = await storeOf(...numbered(5));
  if (state === "sealed") await seal(dir);
  const script = `mount -t tmpfs -o size=2m none "$DISK" && cp -r "$FROM" "$DISK/runs"; cat /dev/zero > "$DISK/rest"
    "$0" "$1" erase "$DISK/runs" --older-than 2999-01-01 --reason retention && "$0" "$1" verify "$DISK/runs" &&
    ! grep -ri "private text" "$DISK/runs"`;
  const env = { DISK: tempDir(), FROM: dir };
  expect(await exec("unshare", ["-rm", "sh", "-c", script, process.execPath, cli], { env })).toMatchObject({ code: 0 });
});
