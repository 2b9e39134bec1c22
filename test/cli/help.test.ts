import { parseArgs } from "node:util";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/commands.js";
import { KEY_FLAGS } from "../../src/cli/flags.js";
import { stagewire } from "../support/project.js";

/** The words of each `stagewire` call in a line of shell, up to a pipe, a redirection, a comment or the next command. */
function callsIn(line: string) {
  const words = line.match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
  return words.flatMap((word, at) => {
    if (word !== "stagewire") return [];
    const rest = words.slice(at + 1);
    const end = rest.findIndex((next) => /^[|>&;#]/.test(next));
    return [end < 0 ? rest : rest.slice(0, end)];
  });
}

async function assertUsable([name, ...args]: string[]) {
  const { flags, operands } = (await COMMANDS[name]()).default;
  const { positionals } = parseArgs({ args, options: { ...flags, ...KEY_FLAGS }, allowPositionals: true });
  expect(positionals.length).toBeGreaterThanOrEqual(operands.filter((operand) => !operand.startsWith("[")).length);
  if (!operands.join().includes("...")) expect(positionals.length).toBeLessThanOrEqual(operands.length);
}

test.for(Object.keys(COMMANDS))("%s --help lists every flag, and gives examples that parse", async (name) => {
  const { code, stdout, stderr } = await stagewire(name, "--help");
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  const [reference, examples = ""] = stdout.split("\nExamples:\n");
  expect(reference).toContain(`Usage: stagewire ${name}`);
  for (const [flag, { type }] of Object.entries((await COMMANDS[name]()).default.flags)) {
    expect(reference).toMatch(new RegExp(`^  --${flag}${type === "string" ? " \\S+" : ""}  +\\S`, "m"));
  }
  const calls = examples.split("\n").flatMap(callsIn);
  expect(calls.map(([command]) => command)).toContain(name);
  for (const call of calls) await assertUsable(call);
});

test.for(["stagewire verify runs --jsno", "stagewire verify --json", "stagewire verify a b | less"])(
  "an example such as `%s` would be caught",
  (example) => expect(assertUsable(callsIn(example)[0])).rejects.toThrow(),
);

test("--help lists each command once, under a job", async () => {
  const jobs = (await stagewire("--help")).stdout.split("\n\n").filter((part) => /^(?!Examples)[\w ]+:\n/.test(part));
  expect(jobs.length).toBeGreaterThan(1);
  expect(jobs.flatMap((job) => job.match(/(?<=^ {2})\S+/gm)).sort()).toEqual(Object.keys(COMMANDS).sort());
});
