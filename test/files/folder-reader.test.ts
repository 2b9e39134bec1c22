import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../../scripts/vectors/files.js";
import { sha256 } from "../../scripts/vectors/forge.js";
import { folderReader } from "../../src/files/folder-reader.js";
import { tempDir } from "../support/project.js";

function scene() {
  const top = writeFiles(tempDir(), [
    ["run/inner/file", "inside"],
    ["run-beside/file", "outside"],
  ]);
  const link = (target, name) => symlinkSync(target, join(top, "run", name));
  link("../run-beside/file", "file-out");
  link("../run-beside", "folder-out");
  link("../../run-beside/file", "inner/file-out");
  link("inner/file", "file-in");
  link("inner", "folder-in");
  link("nowhere", "dangling");
  execFileSync("mkfifo", [join(top, "run/pipe")]);
  return folderReader(join(top, "run"));
}

test.each([0, 1, 4096, 2 ** 15 - 1, 2 ** 15, 2 ** 15 + 1, 2 ** 20])(
  "reads %i bytes, and refuses them past a limit",
  async (size) => {
    const bytes = randomBytes(size);
    const reader = folderReader(writeFiles(tempDir(), [["file", bytes]]));
    expect(sha256(await reader.read("file", size))).toBe(sha256(bytes));
    expect(await reader.digest("file")).toEqual({ digest: sha256(bytes), bytes: size });
    await expect(reader.read("file", size - 1)).rejects.toMatchObject({ code: "too-large" });
  },
);

test.each([
  ["../run-beside/file", "unsafe-path"],
  ["/inner/file", "unsafe-path"],
  ["inner\\file", "unsafe-path"],
  ["C:file", "unsafe-path"],
  ["inner/file\0", "unsafe-path"],
  ["file-out", "unsafe-path"],
  ["inner/file-out", "unsafe-path"],
  ["folder-out/file", "unsafe-path"],
  ["dangling", "missing"],
  ["inner/file/below", "missing"],
  ["n".repeat(300), "missing"],
  ["pipe", "unreadable"],
])("%s is %s, also once its folders have been listed", async (path, code) => {
  const reader = scene();
  for (const _ of ["before", "after"]) {
    await expect(reader.read(path, 100)).rejects.toMatchObject({ code });
    await expect(reader.digest(path)).rejects.toMatchObject({ code });
    await reader.list("");
    await reader.list("inner");
  }
});

test("follows links that stay inside, and lists no folder outside", async () => {
  const reader = scene();
  expect(String(await reader.read("file-in", 100))).toBe("inside");
  expect(String(await reader.read("folder-in/file", 100))).toBe("inside");
  await expect(reader.list("folder-out")).rejects.toMatchObject({ code: "unsafe-path" });
  expect(await reader.list("absent")).toBeUndefined();
});
