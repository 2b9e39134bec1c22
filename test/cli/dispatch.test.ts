import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { COMMANDS } from "../../src/cli/commands.js";
import { safeLine } from "../../src/cli/terminal.js";
import { FORMATS } from "../../src/entry/record.js";
import { safeText } from "../../src/util/wording.js";
import { root, stagewire } from "../support/project.js";

describe("the command", () => {
  it("lists every command that has a file", async () => {
    const names = readdirSync(`${root}/src/cli/commands`).map((file) => file.replace(".ts", ""));
    expect(Object.keys(COMMANDS).sort()).toEqual(names.sort());
    const { stdout } = await stagewire("--help");
    for (const name of names) expect(stdout).toContain(`\n  ${name} `);
  });

  it.each([
    [[], /Name a command/],
    [["constructor"], /no command "constructor"/],
    [["verify"], /PATH is missing/],
    [["verify", "a", "b"], /Too many/],
    [["verify", "a", "--jsno"], /Unknown option '--jsno'\nSee `stagewire verify --help`/],
  ])("exits 2 on %j", async (args, message) => {
    expect(await stagewire(...args)).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
  });

  it("names its version and the formats", async () => {
    const { version } = JSON.parse(readFileSync(`${root}/package.json`, "utf8"));
    expect((await stagewire("--version")).stdout).toContain(`stagewire ${version}\n\nWrites:\n  stage-receipt/0.3\n`);
    expect(JSON.parse((await stagewire("--version", "--json")).stdout)).toEqual({ version, ...FORMATS });
  });

  it("keeps recorded text from driving the terminal", () => {
    expect(safeText("a\u001b[2J\r\u009b\u202e\nb")).toBe("a\\u001b[2J\\u000d\\u009b\\u202e\nb");
    expect(safeLine("a\nPASS")).toBe("a\\nPASS");
  });
});
