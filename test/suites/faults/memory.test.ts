// What a long stage or a lost run may keep of the application's memory and descriptors.
import { expect, it } from "vitest";
import { cli, exec, root, tempDir } from "../../support/project.js";

const PRELUDE = `import { current, run, stage } from "stagewire";
  const dir = process.argv[1];
  const descriptors = () => fs.readdirSync("/proc/self/fd").length;
  async function heldMB() {
    for (let round = 0; round < 4; round++) gc(), await new Promise((done) => setTimeout(done, 50));
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return (heapUsed + arrayBuffers) / 1e6;
  }
  const end = (result) => (console.log(JSON.stringify(result)), process.exit());`;

async function inChild(program, dir = tempDir(), ...more) {
  const flags = [...more, "--expose-gc", "--input-type=module", "-e", PRELUDE + program, dir];
  const { code, stdout, stderr } = await exec(process.execPath, flags, { cwd: root });
  expect(code, stderr).toBe(0);
  expect((await exec(process.execPath, [cli, "verify", dir])).code).toBe(0);
  return JSON.parse(stdout);
}

it.each([
  ["pages", 'await (await fetch(url + "/" + at)).arrayBuffer()'],
  ["compressed pages", 'await (await fetch(url + "/gzip/" + at)).arrayBuffer()'],
  ["files", "await current().file(file)"],
  ["sets", 'current().set("set-" + at, [at + page])'],
])("a stage's finished %s hold neither memory nor descriptors", async (_, step) => {
  for (const packed of [false, true]) {
    const { grownMB, opened, complete } = await inChild(`
      const page = "lorem ipsum ".repeat(40_000), file = ${JSON.stringify(`${tempDir()}/page.txt`)};
      fs.writeFileSync(file, page);
      const zipped = zlib.gzipSync(page, { level: 0 });
      const server = http.createServer((request, response) =>
        request.url.includes("gzip") ? response.setHeader("content-encoding", "gzip").end(zipped) : response.end(request.url + page));
      await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
      const url = "http://127.0.0.1:" + server.address().port;
      const crawl = stage("crawl", async () => {
        const before = [await heldMB(), descriptors()];
        for (let at = 0; at < 200; at++) ${step};
        return { grownMB: (await heldMB()) - before[0], opened: descriptors() - before[1] };
      });
      const { value, closed } = await run({ dir, stages: [crawl], packed: ${packed} }, () => crawl());
      end({ ...value, complete: (await closed).complete });`);
    // The 200 pages are 96 MB.
    expect(grownMB).toBeLessThan(30);
    expect(opened).toBeLessThan(10);
    expect(complete).toBe(true);
  }
});

it.each([false, true])("thousands of runs leave neither memory nor descriptors behind, packed: %s", async (packed) => {
  const { grownMB, opened } = await inChild(`
    const server = http.createServer((request, response) => response.setHeader("connection", "close").end(request.url));
    await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
    const answer = stage("answer", async (at, body) =>
      at % 10 ? body : (await fetch("http://127.0.0.1:" + server.address().port + "/" + at, { method: "POST", body })).text());
    let started = 0;
    async function stateAfter(runs) {
      await Promise.all(Array.from({ length: 50 }, async () => {
        while (started < runs) {
          const { closed } = await run({ dir, stages: [answer], packed: ${packed} }, () => answer(++started, started + "x".repeat(2048)));
          assert.ok((await closed).complete);
        }
      }));
      // undici's coarse timers let go only a while later.
      await new Promise((done) => setTimeout(done, 1500));
      return [await heldMB(), descriptors()];
    }
    const [before, after] = [await stateAfter(1500), await stateAfter(4500)];
    end({ grownMB: after[0] - before[0], opened: after[1] - before[1] });`);
  // A leak of 500 bytes a run would fail this.
  expect(grownMB).toBeLessThan(1.5);
  expect(opened).toBeLessThanOrEqual(0);
});

it("a long agent is replayed without holding its requests, and a change to any of them is found", async () => {
  const { grownMB, same, changed } = await inChild(`
    const { replay } = await import("stagewire/replay");
    const server = http.createServer((request, response) => request.resume().on("end", () => response.end("go on")));
    await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
    const url = "http://127.0.0.1:" + server.address().port;
    let held, brief = "Be brief.";
    // 150 turns send 113 MB.
    const model = stage("model", async (turn) => {
      const body = JSON.stringify({ history: "The order was found. ".repeat(476 * turn), brief: turn > 100 && brief });
      return (await fetch(url, { method: "POST", body })).text();
    });
    async function agent() {
      for (let turn = 1; turn <= 150; turn++) await model(turn);
      held = await heldMB();
    }
    const closed = await (await run({ dir, stages: [model], packed: true }, agent)).closed;
    const before = held;
    const options = { match: "order", timeout: 300_000 };
    const same = (await replay(closed.dir, agent, options)).summary.result;
    const grownMB = held - before;
    brief = "Be long.";
    const { rows } = await replay(closed.dir, agent, options);
    end({ grownMB, same, changed: rows.filter(({ result }) => result === "FAIL").map(({ changes }) => changes) });`);
  expect(same).toBe("PASS");
  expect(grownMB).toBeLessThan(40);
  expect(changed).toEqual(new Array(50).fill([{ path: "body.brief", before: '"Be brief."', after: '"Be long."' }]));
});

it("a run that nothing can end is closed and let go, and one that can still end is left open", async () => {
  const { grownMB, closed, waiting } = await inChild(`
    const hang = stage("hang", () => new Promise(() => {}));
    const closed = [];
    let answer;
    const wait = stage("wait", () => new Promise((resolve) => (answer = resolve)));
    const slow = run({ dir, stages: [wait], packed: true }, wait);
    const before = await heldMB();
    for (let at = 0; at < 300; at++) {
      const onClose = ({ complete }) => closed.push(complete);
      run({ dir, stages: [hang], packed: true, closeTimeout: 10, input: at + "x".repeat(1e5), onClose }, hang);
    }
    for (let tries = 0; closed.length < 300 && tries < 200; tries++) await heldMB();
    const grownMB = (await heldMB()) - before;
    answer();
    end({ grownMB, closed, waiting: (await (await slow).closed).complete });`);
  expect(closed).toEqual(new Array(300).fill(false));
  expect(grownMB).toBeLessThan(15);
  expect(waiting).toBe(true);
});

it("a handler that nothing can end is closed, though its request is never aborted", async () => {
  const closed = await inChild(`
    const { recordHandler } = await import("stagewire/server");
    let closed;
    const options = { dir, closeTimeout: 10, onClose: ({ complete }) => (closed = { complete }) };
    recordHandler(options, async (request) => (await request.text(), new Promise(() => {})))(
      new Request("http://127.0.0.1/", { method: "POST", body: "Hi" }));
    for (let tries = 0; !closed && tries < 50; tries++) await heldMB();
    end(closed ?? null);`);
  expect(closed).toEqual({ complete: false });
});

it.each([
  ["control characters", '({ text: "\\x01".repeat(2e7) })'],
  ["missing items", "new Array(4e6).fill(undefined)"],
  ["empty objects", "Array.from({ length: 8e5 }, () => ({}))"],
  ["a map", "new Map((function* () { for (let n = 0; n < 1.2e6; n++) yield [n, n]; })())"],
  ["a set", "new Set(new Int32Array(2e6).map((_, n) => n))"],
  ["many keys", "Object.assign({}, new Int8Array(8e5))"],
])("a value of %s that a small heap cannot encode is refused, and the process lives", async (_, value) => {
  const program = `const value = ${value};
    const take = stage("take", () => "done");
    const recorded = await run({ dir, stages: [take] }, () => take(value));
    end([recorded.value, (await recorded.closed).complete]);`;
  expect(await inChild(program, tempDir(), "--max-old-space-size=96")).toEqual(["done", false]);
});
