import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { current, stage } from "../../src/entry/record.js";
import { withheldTexts } from "../../src/redact/shared-withheld.js";
import { allBytes, record, warnings } from "../record/support.js";
import { ok, rawServer } from "../support/raw-server.js";
import { slowTest } from "../support/slow.js";

const EMAIL = "someone@example.org";
const echo = stage("echo", (value) => value);
const hide = stage("hide", (_value) => null, { inputs: [{ withhold: true }] });
const codes = (count: number) => Array.from({ length: count }, (_, n) => `pt-${10_000 + n}`);

test.each<[string, unknown, string, (text: string) => string]>([
  ["the last of many short texts", codes(3000), "pt-12999", String],
  ["a member of JSON text", JSON.stringify({ arguments: JSON.stringify({ to: EMAIL }) }), EMAIL, String],
  ["a member of JSON bytes", Buffer.from(JSON.stringify({ to: EMAIL })), EMAIL, String],
  ["a map's key", { [EMAIL]: true }, EMAIL, String],
  ["a text in JSON in JSON", 'Ann "Q" Example', "Example", () => JSON.stringify([JSON.stringify(['Ann "Q" Example'])])],
  ["a text in Python's JSON", "Zoë Example", "Example", () => '["Zo\\u00eb Example"]'],
  ["the start of a long text", `${EMAIL} ${codes(2000)}`, EMAIL, () => `${EMAIL} ${codes(1000)}`],
])("withholding follows %s", async (_, value, trace, write) => {
  const recorded = await record(() => [hide(value), echo({ text: `about ${write(trace)}.` }), echo("unrelated")]);
  expect(allBytes(recorded.dir)).not.toContain(trace);
  expect(allBytes(recorded.dir)).toContain("unrelated");
});

test("a long text that a fact quotes is cut whole", async () => {
  const long = codes(2000).join(" ");
  const { dir } = await record(() => [hide(long), stage("s", () => current().assert({ long }))()]);
  expect(allBytes(dir)).not.toContain("pt-1");
});

test("the error of a stage whose output is withheld is withheld, also further up", async () => {
  const lookUp = stage("look-up", () => Promise.reject(new Error(`two rows for ${EMAIL}`)), {
    output: { withhold: true },
  });
  const recorded = await record(stage("outer", lookUp));
  expect(allBytes(recorded.dir)).not.toContain(EMAIL);
  expect(recorded.record("look-up").stagewire.withheld).toMatchObject([{ side: "error" }]);
});

slowTest("past the limit, all that follows is withheld, and the record says why", async () => {
  const { origin } = await rawServer(({ send }) => send(ok(EMAIL)));
  const warned = warnings();
  const use = stage("use", async (text: string) => {
    current().assert({ text });
    return (await fetch(`${origin}/${text}`, { method: "POST", body: text })).text();
  });
  const recorded = await record(() => hide([...codes(50_000), EMAIL]) ?? use(EMAIL));
  expect(allBytes(recorded.dir)).not.toContain(EMAIL);
  expect(recorded.record("use").stagewire.withheld[0].reason).toMatch(/more than it can track/);
  expect(await warned()).toMatchObject([{ code: "withheld-limit" }]);
});

describe("a request that two runs share", () => {
  async function batched(mine: string, theirs: string, { linger = false, extra = [] } = {}) {
    const { origin } = await rawServer(({ send }) => send(ok("{}")));
    let sent: Promise<string> | undefined;
    const batch: string[] = [...extra];
    function load(text: string) {
      batch.push(text);
      sent ??= sleep(1).then(async () => (await fetch(origin, { method: "POST", body: JSON.stringify(batch) })).text());
      return sent;
    }
    const withholding = stage("embed", load, { inputs: [{ withhold: true }] });
    const sending = stage("embed", async (text: string) => [await load(text), linger && (await other)].length);
    const first = record(() => sending(mine));
    const other = record(() => withholding(theirs));
    await other;
    return first;
  }

  test.each([EMAIL, "Alice", 'Ann "Q" Example'])("is withheld for the other run's %s, and declared", async (theirs) => {
    const recorded = await batched("a public text", theirs);
    expect(allBytes(recorded.dir)).not.toContain(theirs.slice(-5));
    expect(recorded.record("embed").stagewire.exchanges[0].request.no_body).toBe("withheld");
    expect(await recorded.read("embed", "arg0")).toBe("a public text");
  });

  test("also if the other run closes first, after which its texts are forgotten", async () => {
    expect(allBytes((await batched("a public text", EMAIL, { linger: true })).dir)).not.toContain(EMAIL);
    expect(withheldTexts().isEmpty).toBe(true);
  });

  test("is kept if this run was given the same text itself", async () => {
    const recorded = await batched("refund was denied", "refund was denied");
    expect(String(await recorded.read("embed", "http-1.request"))).toContain("refund was denied");
  });

  test("is kept if the other run withholds a short word that the request only happens to hold", async () => {
    const { origin } = await rawServer(({ send }) => send(ok("{}")));
    const ask = stage("ask", async () => (await fetch(origin, { method: "POST", body: '{"role":"user"}' })).text());
    const asking = record(ask);
    await record(() => hide("user") ?? asking);
    expect(String(await (await asking).read("ask", "http-1.request"))).toBe('{"role":"user"}');
  });
});
