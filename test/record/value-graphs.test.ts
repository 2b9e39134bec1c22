import { openAsBlob } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { canonicalText } from "../../src/format/canonical.js";
import { LIMITS } from "../../src/format/limits.js";
import { decodeValue, extraProperties, Placeholder } from "../../src/format/value.js";
import { reencode, snapshot as take } from "../../src/record/value/snapshot.js";
import { Secrets } from "../../src/redact/secrets.js";
import { slowTest } from "../support/slow.js";

const snapshot = (value, hook?) => take(value, { secrets: new Secrets(), hook });
const textOf = (value, hook?) => Buffer.from(snapshot(value, hook).bytes).toString();
const roundTrip = (value, hook?, form?): any => {
  const taken = snapshot(value, hook);
  // A cycle inside a client brings references, which are not needed once the client is a placeholder.
  if (!textOf(value, hook).includes("Client")) expect(reencode(taken, new Secrets()).digest).toBe(taken.digest);
  expect(canonicalText(JSON.parse(textOf(value, hook)))).toBe(textOf(value, hook));
  return decodeValue(taken, taken.bytes, form);
};

describe("shared and cyclic objects", () => {
  slowTest("writes a shared object out at each place, up to the limit", () => {
    const shared = { a: "b" };
    const repeats = (times) => textOf(new Array(times + 1).fill(shared));
    expect(repeats(1)).toBe('[{"a":"b"},{"a":"b"}]');
    expect(repeats(LIMITS.repeatedObjects)).not.toContain("$ref");
    expect(repeats(LIMITS.repeatedObjects + 1)).toMatch(/^\{"\$shared":\[\{"a":"b"\},\{"\$ref":"1"\},/);
    const large = Buffer.alloc(2 ** 20);
    expect(textOf(new Array(1000).fill(large)).length).toBeLessThan(2 ** 21);
  });

  it("costs a clique or a doubling chain no more than their objects", () => {
    const people: any[] = Array.from({ length: 40 }, (_, id) => ({ id }));
    for (const person of people) person.friends = people.filter((other) => other !== person);
    expect(textOf(people).length).toBeLessThan(40 * 40 * 20);
    const decoded = roundTrip(people);
    expect(decoded[3].friends[0]).toBe(decoded[0]);
    expect(snapshot(people).placeholders).toBe(0);

    let chain = [];
    for (let i = 0; i < 100; i++) chain = [chain, chain];
    expect(textOf(chain).length).toBeLessThan(2000);
  });

  slowTest("does not walk the data in a client again for each client", () => {
    const data = Array.from({ length: 20_000 }, () => ({}));
    class Client {
      data = data;
      send = () => {};
    }
    let walks = 0;
    class Counter {
      n = 1;
    }
    data.push(new Counter());
    const clients = Array.from({ length: 1000 }, () => new Client());
    const text = textOf(clients, (value) => void (value instanceof Counter && walks++));
    expect(JSON.parse(text)).toEqual(clients.map(() => ({ $placeholder: "instance", name: "Client" })));
    expect(walks).toBeLessThan(20);
  });

  it("gives back any graph, also around a client that is dropped and through a hook", () => {
    class Client {}
    class Box {
      #held = {};
      get held() {
        return this.#held;
      }
    }
    const hook = (value) => (value instanceof Box ? value.held : undefined);
    const node = fc.tuple(fc.nat(7), fc.array(fc.nat(), { maxLength: 4 }));
    const property = fc.property(fc.array(node, { minLength: 1, maxLength: 7 }), (nodes) => {
      const build = (recorded) => {
        const makers = [Object, Array, () => new Map(), () => new Set(), () => new Date(0), () => Buffer.from("a")];
        const made = nodes.map(
          ([kind]) =>
            makers[kind]?.() ??
            (kind === 6
              ? recorded
                ? new Box()
                : {}
              : recorded
                ? new Client()
                : new Placeholder("instance", "Client")),
        );
        nodes.forEach(([kind, links], i) => {
          const holder = made[i] instanceof Box ? made[i].held : made[i];
          for (const [at, link] of links.entries()) {
            const child = made[link % made.length];
            if (kind === 1) holder.push(child);
            else if (kind === 2) holder.set(`k${at}`, child);
            else if (kind === 3) holder.add([child]);
            else if (kind !== 5 && (recorded || kind !== 7)) holder[`k${9 - at}`] = child;
          }
          if (kind === 7 && recorded) holder.send = () => {};
        });
        return made;
      };
      const [decoded, expected] = [roundTrip(build(true), hook), build(false)];
      const pairs = new Map();
      const same = (a, b) => {
        if (pairs.get(a) === b) return;
        pairs.set(a, b);
        expect(a.constructor).toBe(b.constructor);
        if (typeof a !== "object" || Buffer.isBuffer(a)) return expect(a).toEqual(b);
        const parts = (value) =>
          [...Object.entries(value), ...(value instanceof Map || value instanceof Set ? value : [])].flat();
        expect(parts(a).length).toBe(parts(b).length);
        for (const [i, part] of parts(a).entries()) same(part, parts(b)[i]);
      };
      same(decoded, expected);
    });
    fc.assert(property, { seed: 3, numRuns: 300 });
  });

  it("is shown as a tree", () => {
    const ring: any = { list: Object.assign([], { count: 2 }) };
    ring.self = ring;
    expect(roundTrip(ring, undefined, "shown")).toEqual({ list: { $value: [], count: 2 }, self: { $ref: "0" } });
  });
});

describe("what lies beside the enumerable data", () => {
  const kinds = (value) => extraProperties(roundTrip(value)).map(([key, held]: any) => `${key} ${held.kind}`);

  it("records named properties, and an error's cause", () => {
    for (const length of [0, 3, 5000]) {
      const list = Object.assign(new Array(length).fill(1), { count: 2 });
      expect({ ...roundTrip(list) }).toEqual({ ...list });
    }
    expect(roundTrip(Object.assign(new Map(), { total: 1 })).total).toBe(1);
    const error = roundTrip(new AggregateError([new Error("one", { cause: { retry() {} } })], "all", { cause: 5 }));
    expect(error.cause).toBe(5);
    expect(error.errors[0].cause).toEqual({ retry: new Placeholder("function") });
    expect(Object.keys(error)).toEqual(["message"]);
  });

  it("names what is hidden without reading it", () => {
    const value = Object.defineProperties(
      { [Symbol("state")]: "kept-out", [Symbol("brand")]: true },
      { key: { value: "kept-out" }, toJSON: { value() {} }, _request_id: { value: "req_1" } },
    );
    expect(kinds(value)).toEqual(["key hidden", "Symbol(state) hidden"]);
    expect(textOf(value)).not.toContain("kept-out");
    expect(kinds(Object.defineProperty(new Array(300).fill(0), "count", { value: 1 }))).toEqual(["count hidden"]);
  });

  it.each([
    ["class { #a = 1; b = 1 }", true],
    ["class{b=1;#é;c(){return this.#é}}", true],
    ["class extends (class { #a }) { b = 1 }", true],
    ['class { b = /"/; #a; c = "" }', true],
    ["class { b = 1; #send = () => {} }", true],
    ["class extends WeakMap { b = 1 }", true],
    ["class { b = 1; c() { __privateAdd(this) } }", true],
    ['class { b = "#fff"; c() { return /#a/.test(`#b`) } /* #c; */ }', false],
    ["class { b = 1; static #count = 0; #help() {} get #d() {} c(x) { return #help in x && this.#help() } }", false],
    ["class extends TypeError { b = 1 }", false],
  ])("%s has unseen state: %s", (source, unseen) => {
    expect(kinds(new Function(`return new (${source})`)())).toEqual(unseen ? ["#private private"] : []);
  });

  it("records a File and a Blob, but does not open a file", async () => {
    const [file, blob] = roundTrip([
      new File(["minutes ", new Blob(["of the meeting"])], "a.txt", { type: "text/plain" }),
      new Blob([new Uint8Array([1, 255, 0, 2])]).slice(1, 3),
    ]);
    expect([file.name, file.type, await file.text()]).toEqual(["a.txt", "text/plain", "minutes of the meeting"]);
    expect(new Uint8Array(await blob.arrayBuffer())).toEqual(new Uint8Array([255, 0]));
    expect(roundTrip(new Blob([])).size).toBe(0);
    expect(roundTrip(await openAsBlob(import.meta.filename))).toEqual(new Placeholder("opaque", "Blob"));
  });

  it("runs no getter or trap, wherever it lies", () => {
    const ran = [];
    const spy = (target, ...keys) => {
      for (const key of keys) Object.defineProperty(target, key, { get: () => void ran.push(key), enumerable: true });
      return target;
    };
    const traps = new Proxy({}, { get: (_, trap) => void ran.push(trap) });
    const values = [
      spy([1, 2], 0, "total", Symbol.iterator),
      spy(new Array(300).fill(1), 7),
      spy(/a/g, "source", "flags", "global", Symbol.match),
      spy(new URL("http://localhost"), "href"),
      spy(new Date(0), "toJSON", Symbol.toPrimitive),
      spy(new Map(), "size", "entries"),
      spy(new Float32Array(1), "length", Symbol.toStringTag),
      spy(Buffer.from("a"), "length", "buffer", "byteOffset"),
      spy(new DataView(new ArrayBuffer(1)), "buffer", "byteLength"),
      spy(new Error("a"), "cause", "name"),
      spy(new File(["a"], "b"), "size", "type", "name"),
      Object.create(new Proxy({}, traps)),
      Object.setPrototypeOf([undefined], new Proxy([], traps)),
      Object.defineProperty({}, "held", { value: new Proxy({}, traps) }),
    ];
    for (const value of [values, ...values]) snapshot(value);
    expect(ran).toEqual([]);
  });
});
