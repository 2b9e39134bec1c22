import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { assertKept, marksIn, payload } from "../../bench/payloads.js";
import { interleave } from "../../bench/sampling.js";
import { exec, root } from "../../support/project.js";

const bench = (...args: string[]) => exec("bash", ["test/bench/run", ...args], { cwd: root });

test("every section runs, and gives its figures", async () => {
  const { code, stdout, stderr } = await bench("--quick");
  expect(code, stderr).toBe(0);
  expect(stdout).toContain(process.version);
  expect(stdout).not.toMatch(/NaN|undefined|∞/);
  const sections = readdirSync(join(root, "test/bench/sections")).map((file) => file.replace(".js", ""));
  const printed = stdout.split("\n## ").slice(1);
  expect(printed.map((section) => section.split("\n")[0]).sort()).toEqual(sections);
  for (const section of printed) expect(section).toMatch(/\| \d/);
});

test("an unknown section is refused, with the names to choose from", async () => {
  expect(await bench("stages")).toMatchObject({ code: 2, stderr: expect.stringContaining("rag, agent") });
});

test("a contender that drops or shortens a payload is caught", () => {
  const texts = [1, 2].map((number) => payload(2048, "in", number));
  const given = texts.flatMap(marksIn);
  assertKept("whole", marksIn(texts.join()), given);
  expect(() => assertKept("dropping", marksIn(texts[0]), given)).toThrow("lost 1 of 2");
  expect(() => assertKept("shortening", marksIn(texts.join().slice(0, -1)), given)).toThrow("lost 1 of 2");
});

test("contenders take turns, and the warm-up stays out of the median", async () => {
  const order: string[] = [];
  const { a, b } = await interleave(["a", "b"], { rounds: 3, warmUp: 1 }, (name: string) => ({ at: order.push(name) }));
  expect(order.join("")).toBe("abbaabba");
  expect([a.at, b.at]).toEqual([5, 6]);
});
