import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type AnchorOptions, anchor, upgrade } from "../../src/entry/anchor.js";
import { erase } from "../../src/manage/erase/erase.js";
import { seal } from "../../src/manage/seal.js";
import { cli, exec, stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import type { Handler } from "./stand-ins/serve.js";
import { refusal, timeStampAuthority } from "./stand-ins/tsa.js";
import { anchorFiles, recordRun, server, services, verdicts } from "./support.js";

const statuses = (outcomes: { status: string }[]) => outcomes.map(({ status }) => status);

test("each service gives an anchor, no record changes, and a second call sends nothing", async () => {
  const [{ dir }, { urls, roots, calls }] = await Promise.all([recordRun(), services()]);
  const manifest = readFileSync(join(dir, "MANIFEST.json"));
  const options = { ...urls, calendars: [urls.calendar] };
  expect(statuses((await anchor(dir, options)).anchors)).toEqual(Array(4).fill("added"));
  const made = calls();
  expect(statuses((await anchor(dir, options)).anchors)).toEqual(Array(4).fill("present"));
  expect(calls()).toBe(made);
  expect(await verdicts("originality", dir, { roots })).toEqual(["PASS", "NOT-RUN anchor-pending", "PASS", "PASS"]);
  expect(readFileSync(join(dir, "MANIFEST.json"))).toEqual(manifest);
});

test("two at once leave only whole anchors", async () => {
  const [{ dir }, { urls, roots }] = await Promise.all([recordRun(), services()]);
  await Promise.all([1, 2].map(() => anchor(dir, { tsa: urls.tsa })));
  expect(await verdicts("originality", dir, { roots })).toEqual(["PASS", "PASS"]);
});

test.each<[AnchorOptions, string]>([
  [{}, "None is built in"],
  [{ tsa: "" }, "https://"],
  [{ tsa: "tsa.invalid" }, "https://"],
  [{ rekorV2: "http://127.0.0.1:1" }, "--tsa"],
  [{ calendars: ["http://calendar.invalid"] }, "only https://"],
  [{ tsa: "http://127.0.0.1:1", timeout: Number.NaN }, "timeout"],
  [{ git: { remote: "--version" } }, "URL or path"],
  [{ git: { remote: "repository", branch: "a b" } }, "branch name"],
])("%j is refused before anything is read", async (options, message) => {
  await expect(anchor("absent", options)).rejects.toThrow(message);
});

describe("a failed call writes nothing", () => {
  const authority = timeStampAuthority();
  const withoutNonce = (body: Buffer) => authority.stamp(body.subarray(24, 56));

  test.each<[string, Handler]>([
    ["HTTP 503: down", () => ({ status: 503, body: "down" })],
    ["status 2: unknown policy", () => refusal("unknown policy")],
    ["not DER", () => "<html>Please sign in</html>"],
    ["stamps something else", () => authority.stamp(Buffer.alloc(32))],
    ["another request", withoutNonce],
    ["over 65536 bytes", () => Buffer.alloc(2 ** 20)],
    ["within 0.3 s", () => new Promise(() => {})],
  ])("an authority's answer: %s", async (cause, handler) => {
    const [{ dir }, { url }] = await Promise.all([recordRun(), server(handler)]);
    const { anchors } = await anchor(dir, { tsa: url, timeout: cause.startsWith("within") ? 300 : undefined });
    expect(anchors).toMatchObject([{ status: "failed", error: expect.stringContaining(cause) }]);
    expect(anchorFiles(dir)).toEqual([]);
  });

  test.each(["", "{}", "null", '{"a":{"verification":{"inclusionProof":{}}}}'])(
    "%j from a calendar or a log",
    async (text) => {
      const [{ dir }, { url }, { urls }] = await Promise.all([recordRun(), server(() => text), services()]);
      const { anchors } = await anchor(dir, { tsa: urls.tsa, calendars: [url], rekor: url, rekorV2: url });
      expect(statuses(anchors)).toEqual(["added", "failed", "failed", "failed"]);
      expect(anchorFiles(dir)).toEqual(["1.json"]);
    },
  );

  test("a log's answer about another entry", async () => {
    const [first, second, { rekor }] = await Promise.all([recordRun("a"), recordRun("b"), services()]);
    let answer: ReturnType<Handler>;
    const { url } = await server((...call) => {
      answer ??= rekor.handler(...call);
      return answer;
    });
    expect(statuses((await anchor(first.dir, { rekor: url })).anchors)).toEqual(["added"]);
    expect(statuses((await anchor(second.dir, { rekor: url })).anchors)).toEqual(["failed"]);
  });

  test("a redirect is not followed", async () => {
    const [{ dir }, { urls, calls }] = await Promise.all([recordRun(), services()]);
    const { url } = await server(() => ({ status: 307, headers: { location: urls.tsa } }));
    const { code, stdout } = await stagewire("anchor", dir, "--tsa", url);
    expect([code, stdout, calls()]).toEqual([2, expect.stringContaining("not followed"), 0]);
  });
});

test("a URL's credentials are sent, and neither stored nor shown", async () => {
  const [{ dir }, { rekor }] = await Promise.all([recordRun(), services()]);
  const { url, requests } = await server(rekor.handler);
  const result = await anchor(dir, { rekor: url.replace("//", "//me:hunter%402@") });
  expect(requests[0]?.headers.authorization).toBe(`Basic ${btoa("me:hunter@2")}`);
  expect(JSON.stringify(result) + readFileSync(join(dir, "anchors/1.json"))).not.toContain("hunter");
});

slowTest("calls go through the environment's proxy, quietly, unless NO_PROXY says otherwise", async () => {
  const [{ dir }, { urls }, proxy] = await Promise.all([recordRun(), services(), server(() => "")]);
  const tunnels: unknown[] = [];
  const { host, port } = new URL(urls.tsa);
  proxy.server.on("connect", (request, client) => {
    tunnels.push(request.url);
    const upstream = connect(Number(port), "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client
      .on("error", () => {})
      .pipe(upstream)
      .on("error", () => {})
      .pipe(client);
  });
  for (const no_proxy of ["", "127.0.0.1"]) {
    const env = { http_proxy: proxy.url, no_proxy };
    const result = await exec(process.execPath, [cli, "anchor", dir, "--tsa", urls.tsa, "--again"], { env });
    expect([result.code, result.stderr, tunnels]).toEqual([0, "", [host]]);
  }
});

describe("a store", () => {
  test("needs a batch", async () => {
    const [{ store }, { urls }] = await Promise.all([recordRun(), services()]);
    await expect(anchor(store, { tsa: urls.tsa })).rejects.toThrow("stagewire seal");
  });

  test("is not anchored while a sealed run is missing or replaced", async () => {
    const [{ store, dir, id }, { urls, calls }] = await Promise.all([recordRun(), services()]);
    await seal(store);
    rmSync(dir, { recursive: true });
    await expect(anchor(store, { tsa: urls.tsa })).rejects.toMatchObject({ code: "not-verified" });
    await recordRun("rewritten", store, id);
    await expect(anchor(store, { tsa: urls.tsa })).rejects.toThrow("not the run that was sealed");
    expect(calls()).toBe(0);
  });

  test("a finding in any batch since the last anchor stops it, until it is accepted or erased", async () => {
    const [store, { urls, calls }] = [tempDir(), await services()];
    const add = (value: string, id: string) => recordRun(value, store, id).then(() => seal(store));
    await add("ada.king@mail.example", "first");
    await add("nothing", "second");
    const refused = await stagewire("anchor", store, "--tsa", urls.tsa, "--json");
    const [{ id }] = JSON.parse(refused.stdout).review.findings;
    expect([refused.code, calls()]).toEqual([1, 0]);
    expect((await stagewire("anchor", store, "--tsa", urls.tsa, "--accept", id)).code).toBe(0);

    await add("grace.h@mail.example", "third");
    await expect(anchor(store, { tsa: urls.tsa, accept: [id] })).rejects.toMatchObject({ code: "review-findings" });
    await erase(store, { ids: ["third"], reason: "personal data" });
    expect(await anchor(store, { tsa: urls.tsa })).toMatchObject({
      batch: 4,
      review: { runs: 1, findings: [], unscanned: [{ file: "third" }] },
      anchors: [{ status: "added" }],
    });
  });
});

describe("upgrade", () => {
  test("waits for a block and its header, then adds one finished proof", async () => {
    const [{ dir }, { urls, calendar, calls }] = await Promise.all([recordRun(), services()]);
    const calendars = [urls.calendar];
    await anchor(dir, { calendars });
    expect(statuses((await upgrade(dir, { calendars: [urls.tsa] })).proofs)).toEqual(["calendar-not-named"]);
    expect(calls()).toBe(1);
    expect(statuses((await upgrade(dir, { calendars })).proofs)).toEqual(["pending"]);
    const bitcoinHeaders = [calendar.mine()];
    expect((await upgrade(dir, { calendars })).proofs).toMatchObject([{ status: "needs-header", block: 1000 }]);
    const wrong = [JSON.stringify({ 1000: "00".repeat(80) })];
    expect(statuses((await upgrade(dir, { calendars, bitcoinHeaders: wrong })).proofs)).toEqual(["failed"]);
    expect(statuses((await upgrade(dir, { calendars, bitcoinHeaders })).proofs)).toEqual(["added"]);
    expect((await upgrade(dir, { calendars, bitcoinHeaders })).proofs).toEqual([]);
    expect(await verdicts("originality", dir, { roots: { bitcoinHeaders } })).toEqual([
      "NOT-RUN anchor-pending",
      "PASS",
    ]);
  });

  test("finishes a store's batches and runs from the command line", async () => {
    const [{ dir, store }, { urls, calendar }] = await Promise.all([recordRun(), services()]);
    await seal(store);
    for (const path of [store, dir]) await anchor(path, { calendars: [urls.calendar] });
    const headers = join(tempDir(), "headers.json");
    writeFileSync(headers, calendar.mine());
    const { code, stdout } = await stagewire(
      "upgrade",
      store,
      "--calendar",
      `${urls.calendar}/`,
      "--bitcoin-headers",
      headers,
    );
    expect([code, stdout.match(/now in Bitcoin block/g)?.length]).toEqual([0, 2]);
    expect((await stagewire("verify", store, "--bitcoin-headers", headers, "--require", "anchored")).code).toBe(0);
  });
});
