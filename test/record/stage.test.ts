import { setTimeout as sleep } from "node:timers/promises";
import { context, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { describe, expect, it, onTestFinished } from "vitest";
import { current, Refusal, run, stage } from "../../src/entry/record.js";
import { digest } from "../../src/format/digest.js";
import { exec, root, tempDir } from "../support/project.js";
import { PINNED, record, recordsOnDisk } from "./support.js";

describe("the application sees no change", () => {
  it("is a plain call outside a run", () => {
    const promise = Promise.resolve(1);
    const fn = Object.assign(
      function named(this: any, _a, _b) {
        return [this, promise];
      },
      { extra: 1 },
    );
    const wrapped = stage("s", fn);
    const receiver = {};
    expect(wrapped.call(receiver, 1, 2)[0]).toBe(receiver);
    expect(wrapped(1, 2)[1]).toBe(promise);
    expect([wrapped.name, wrapped.length, wrapped.extra]).toEqual(["named", 2, 1]);
    expect(current().hold()()).toBeUndefined();
  });

  it("keeps a sync call sync, with its record on disk before it returns", async () => {
    const [dir, result] = [tempDir(), {}];
    await run({ dir, id: "r" }, async () => {
      expect(stage("sync", () => result)()).toBe(result);
      expect(recordsOnDisk(`${dir}/r`)).toEqual(["01-sync.json"]);
      expect(await stage("async", async () => result)()).toBe(result);
      expect(recordsOnDisk(`${dir}/r`)).toEqual(["01-sync.json", "02-async.json"]);
    });
  });

  it("leaves an unhandled rejection unhandled", async () => {
    const program = `import { run, stage } from "stagewire";
      await run({ dir: process.argv[1] }, () => { stage("s", async () => { throw new Error("nobody listens") })() })`;
    const { code, stderr } = await exec(process.execPath, ["--input-type=module", "-e", program, tempDir()], {
      cwd: root,
    });
    expect([code, stderr]).toEqual([1, expect.stringContaining("nobody listens")]);
  });

  it("subscribes to a thenable only when the caller does, and runs it as the stage", async () => {
    const inner = stage("inner", () => "deep");
    const after = stage("after", () => {});
    class Query {
      #limit = 0;
      started = 0;
      limit(n) {
        this.#limit = n;
        return this;
      }
      // biome-ignore lint/suspicious/noThenProperty: a lazy thenable is the subject
      then(onValue, onError) {
        this.started++;
        return sleep(1)
          .then(() => [inner(), this.#limit])
          .then(onValue, onError);
      }
    }
    const recorded = await record(async () => {
      const query = stage("query", () => new Query())();
      await sleep(5);
      expect([query instanceof Query, query.started]).toEqual([true, 0]);
      return query.limit(3).then((rows) => after() ?? rows, undefined);
    });
    expect(recorded.value).toEqual(["deep", 3]);
    expect(await recorded.read("query")).toEqual(["deep", 3]);
    expect(recorded.record("inner").stagewire.parent).toBe("query");
    expect(recorded.record("after").stagewire.parent).toBeUndefined();
  });

  it("keeps the methods of a promise's subclass, and what hangs on a promise", async () => {
    class Tagged extends Promise<unknown> {
      tag() {
        return "tag";
      }
    }
    const error = new Error("no");
    const recorded = await record(async () => {
      const tagged = stage("sub", () => Tagged.reject(error) as Tagged)();
      const hung = stage("own", () => Object.assign(Promise.resolve(1), { cancel: () => "cancel" }))();
      return [tagged.tag(), await tagged.finally(() => {}).catch((thrown) => thrown), hung.cancel(), await hung];
    });
    expect(recorded.value).toEqual(["tag", error, "cancel", 1]);
    expect(recorded.record("sub").outcome.class).toBe("error");
  });
});

describe("a record", () => {
  it("holds arguments as they were at the call, and the result as it was at the return", async () => {
    const push = stage("push", async (list, bytes) => {
      list.push("later");
      bytes[0] = 9;
      return list;
    });
    const recorded = await record(async () => (await push(["first"], Buffer.from([1]))).push("after"));
    expect(await recorded.read("push", "arg0")).toEqual(["first"]);
    expect(await recorded.read("push", "arg1")).toEqual(Buffer.from([1]));
    expect(await recorded.read("push")).toEqual(["first", "later"]);
  });

  it("keeps absent, declared-none and recorded apart", async () => {
    const recorded = await record(() => [undefined, null, "", []].map((value, i) => stage(`s${i}`, () => value)()));
    expect(recorded.record("s0")).toMatchObject({ inputs: [], outputs: [] });
    expect(await Promise.all(["s1", "s2", "s3"].map((node) => recorded.read(node)))).toEqual([null, "", []]);
  });

  it("tells the three outcomes apart, and rethrows the same object", async () => {
    const thrown = [
      new Refusal("out of scope"),
      Object.assign(new TypeError("bad"), { code: "E_BAD" }),
      "text",
      undefined,
    ];
    const recorded = await record(() => {
      stage("ok", () => 1)();
      return thrown.map((each, i) => {
        try {
          return stage(`s${i}`, () => {
            throw each;
          })();
        } catch (error) {
          return error === each;
        }
      });
    });
    expect(recorded.value).toEqual([true, true, true, true]);
    expect(recorded.nodes.map((node) => recorded.record(node).outcome)).toEqual([
      { class: "ok" },
      { class: "refused", reason: "out of scope" },
      { class: "error", status: "E_BAD", body: "bad", origin: "s1" },
      { class: "error", status: "string", body: "text", origin: "s2" },
      { class: "error", status: "undefined", body: "(no message)", origin: "s3" },
      { class: "ok" },
    ]);
  });

  it("gives the weakest claim for what is unsaid, and lists it", async () => {
    const recorded = await record(() => stage("bare", (text) => text)("x"));
    const bare = recorded.record("bare");
    expect(bare.assertions.undeclared).toEqual(["policy", "stage", "instrument", "input:arg0", "output:result"]);
    expect([...bare.inputs, ...bare.outputs].map((entry) => entry.trust_class)).toEqual(
      Array(2).fill("externally-sourced"),
    );
    expect(bare.instrument).toMatchObject({
      id: "bare",
      rederivable: "false",
      version: expect.stringMatching(/^source-sha256:/),
    });
    expect(recorded.closed.complete).toBe(false);
  });

  it("states each digest so that a stranger can recompute it, as the config stands at each call", async () => {
    const config = { topK: 5 };
    const search = stage("search", () => 1, { rederivable: true, instrument: { ...PINNED, config } });
    const recorded = await record(() => [search(), Object.assign(config, { topK: 3 }), search()], { stages: [search] });
    const [first, second] = [recorded.record("search"), recorded.record("search#2")];
    expect([first.stagewire.config, second.stagewire.config]).toEqual([{ topK: { $n: "5" } }, { topK: { $n: "3" } }]);
    expect(second.instrument.config_digest).toBe(digest(second.stagewire.config));
    expect(second.instrument.manifest_digest).toBe(digest(first.stagewire.plan));
  });

  it("keeps the original of normalised text for a receipt only", async () => {
    const recorded = await record(() => {
      stage("receipt", () => 1, { rederivable: true, instrument: PINNED })("a\r\nb");
      stage("declared", () => 1)("a\r\nb");
    });
    expect(await recorded.read("receipt", "arg0")).toBe("a\r\nb");
    expect(await recorded.read("declared", "arg0")).toBe("a\nb");
    expect(recorded.entry("declared", "arg0").normalised).toBe("true");
  });

  it("carries the trace id of an active OpenTelemetry span", async () => {
    const traceId = "0af7651916cd43dd8448eb211c80319c";
    let active = trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: "b7ad6b7169203331", traceFlags: 1 });
    context.setGlobalContextManager({ active: () => active, disable() {} } as any);
    onTestFinished(() => context.disable());
    const recorded = await record(() => {
      stage("traced", () => 1)();
      active = ROOT_CONTEXT;
      stage("untraced", () => 1)();
    });
    expect(recorded.nodes.map((node) => recorded.record(node).assertions.trace_id)).toEqual([traceId, undefined]);
  });
});

describe("declaring a stage", () => {
  it.each([
    ["", {}, /blank/],
    ["a#2", {}, /"#"/],
    ["a\nb", {}, /control/],
    ["x".repeat(201), {}, /longer/],
    ["stagewire.close", {}, /reserved/],
    ["s", { rederivable: true }, /names no instrument/],
    ["s", { instrument: { id: "m", version: "latest" } }, /exact/],
    ["s", { instrument: { id: "m", version: " " } }, /not blank/],
    ["s", { output: "trusted" }, /one of externally-sourced/],
    ["s", { inputs: [{ withold: true }] }, /no option "withold"/],
    ["s", { wire: { snapshots: ["localhost:6333"] } }, /an origin/],
  ])("refuses %j with %j", (name, options: any, message) => {
    expect(() => stage(name, () => {}, options)).toThrow(message);
  });

  it("makes any other name safe as a file name", async () => {
    const names = ["../../up", "CON", "a/b\\c:d*?", "検索", "trailing. ", "Same", "same", "e\u0301", "\u00e9"];
    const recorded = await record(() => names.map((name) => stage(name, () => current().output(name, 1))()));
    expect(recorded.nodes.slice(-3, -1)).toEqual(["é", "é#2"]);
    for (const { file } of recorded.manifest.chain) expect(file).toMatch(/^receipts\/\d\d-[\w.-]*\w\.json$/);
    expect(recorded.record("CON").outputs[0]).toMatchObject({ name: "item-CON", label: "CON" });
  });
});

it("an error of any entry point is a StagewireError of any other", async () => {
  const [recorder, verifier] = [await import("../../dist/record.js"), await import("../../dist/verify.js")];
  const error = await recorder.run({ id: "" }, () => {}).catch((thrown) => thrown);
  const kinds = [verifier.StagewireError, recorder.RecordError, verifier.FormatError];
  expect(kinds.map((kind) => error instanceof kind)).toEqual([true, true, false]);
  expect(new Error("other")).not.toBeInstanceOf(recorder.StagewireError);
});
