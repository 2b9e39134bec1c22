import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderOf } from "./examples/support.js";
import { exec, root } from "./support/project.js";

/** Each file of a made-up src/, and the rule that it breaks. */
const FILES = [
  ["format/a.ts", 'import type { B } from "./b.js"; export type A = B[];', "no-circle"],
  ["format/b.ts", 'import type { A } from "./a.js"; export type B = A[];'],
  ["verify/inside.ts", 'import "../files/inner.js";', "through-the-index"],
  ["verify/inside-later.ts", 'await import("../files/inner.js");', "through-the-index"],
  ["verify/inside-type.ts", 'export type T = typeof import("../files/inner.js");', "through-the-index"],
  ["verify/inner-index.ts", 'import "../files/deep/index.js";', "through-the-index"],
  ["format/up.ts", 'import "../files/index.js";', "downward-only"],
  ["catalog/up.ts", 'export type { T } from "../integrations/index.js";', "downward-only"],
  ["audit/up.ts", 'import "../entry/index.js";', "downward-only"],
  ["cli/unplaced.ts", 'import "../utils/index.js";', "folder-has-a-row"],
  ["record/client.ts", 'import "undici";', "recorder-without-undici"],
  ["capture/client.ts", 'await import("undici/lib/core/util.js");', "recorder-without-undici"],
  ["redact/client.ts", 'import type { Agent } from "undici"; export type T = Agent;', "recorder-without-undici"],
  ["read/recorder.ts", 'import "../record/index.js";', "readers-without-recorder"],
  ["util/format.ts", 'import "../format/index.js";', "util-stands-alone"],
  ["record/index.ts", "export type T = 1;"],
  ["format/index.ts", "export type T = 1;"],
  ["cli/lost.ts", 'import "./nowhere.js";', "resolvable"],
  ["prml/fine.ts", 'import "../integrations/index.js"; import "../files/index.js"; import "undici";'],
  ["files/index.ts", 'import "./inner.js"; import "./deep/index.js";'],
  ...["files/inner.ts", "files/deep/index.ts", "integrations/index.ts", "entry/index.ts", "utils/index.ts"].map(
    (path) => [path, "export type T = 1;"],
  ),
];

test("the lint names each import that breaks a rule, and no other", async () => {
  const cwd = folderOf(Object.fromEntries(FILES.map(([path, text]) => [`src/${path}`, text])));
  for (const name of ["node_modules", ".dependency-cruiser.js"]) symlinkSync(join(root, name), join(cwd, name));
  const { scripts } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const [program, ...args] = scripts["lint:imports"].split(" ");
  const { code, stdout } = await exec(join(root, "node_modules/.bin", program), args, { cwd, env: { NO_COLOR: "1" } });
  const found = [...stdout.matchAll(/error ([\w-]+): src\/(\S+)/g)].map(([, rule, path]) => `${path} ${rule}`);
  expect(found.sort()).toEqual(FILES.flatMap(([path, , rule]) => (rule ? `${path} ${rule}` : [])).sort());
  expect(code).not.toBe(0);
});
