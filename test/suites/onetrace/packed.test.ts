// Packed runs in other people's tools, and their tars in ours.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { current, run, stage } from "../../../src/entry/record.js";
import { verify } from "../../../src/entry/verify.js";
import { tarOf } from "../../files/tar.js";
import { exec, root, tempDir } from "../../support/project.js";

const UNPACKERS = {
  "GNU tar": (tar: string, to: string) => exec("tar", ["-xf", tar, "-C", to]),
  Python: (tar: string, to: string) => exec("python3", ["-W", "ignore", "-m", "tarfile", "-e", tar, to]),
};

/** With names too long for a plain header, equal outputs, a spooled stream and a stage that throws. */
async function recorded() {
  const long = stage(`long ${"n".repeat(100)}`, (text: string) => {
    current().output(`${"o".repeat(70)}.txt`, text);
    return text;
  });
  const blocks = stage("blocks", function* () {
    for (let n = 0; n < 3; n++) yield Buffer.alloc(2 ** 20 + 1, n);
  });
  const fails = stage("fails", () => Promise.reject(new Error("no")));
  const { closed } = await run({ dir: tempDir(), packed: true, stages: [long, blocks, fails] }, async () => {
    await fails(long(long("same")), [...blocks()].length).catch(() => {});
  });
  return closed;
}

async function unpacked(tool: keyof typeof UNPACKERS, dir: string) {
  const [tar, folder] = [`${tempDir()}/run.tar`, tempDir()];
  writeFileSync(tar, tarOf(dir));
  expect(await UNPACKERS[tool](tar, folder)).toMatchObject({ code: 0, stderr: "" });
  return folder;
}

it.each(["GNU tar", "Python"] as const)("%s unpacks a run into a folder that onetrace-verify passes", async (tool) => {
  const { dir, head } = await recorded();
  const folder = await unpacked(tool, dir);
  const { code, stdout } = await exec("onetrace-verify", ["--require-artifacts", `${folder}/MANIFEST.json`]);
  expect(code, stdout).toBe(0);
  expect(await verify(folder)).toMatchObject({ run: { head }, rows: (await verify(dir)).rows });
});

it.each(["store", "members", "sources"])("onetrace-verify passes each run of the vector 0.3.0/%s", async (name) => {
  const store = `${root}/vectors/0.3.0/${name}`;
  const paths = readdirSync(store, { recursive: true, encoding: "utf8" });
  const runs = paths.filter((path) => /(MANIFEST\.json|\.tar\.br)$/.test(path));
  expect(runs.length).toBeGreaterThan(1);
  for (const path of runs) {
    const [, packed] = /(.*)\.tar\.br$/.exec(path) ?? [];
    const manifest = packed ? `${await unpacked("GNU tar", `${store}/${packed}`)}/MANIFEST.json` : `${store}/${path}`;
    const { code, stdout } = await exec("onetrace-verify", ["--require-artifacts", manifest]);
    expect(code, `${path}\n${stdout}`).toBe(0);
  }
});

it("what GNU tar packs again passes, in each of its formats, unless it holds a link", async () => {
  const { dir, head } = await recorded();
  const [folder, tar] = [await unpacked("GNU tar", dir), `${tempDir()}/again.tar`];
  for (const format of ["gnu", "pax"]) {
    await exec("tar", ["-cf", tar, `--format=${format}`, "-C", folder, "."]);
    expect(await verify(tar)).toMatchObject({ run: { head }, summary: { result: "PASS" } });
  }
  await exec("ln", [`${folder}/MANIFEST.json`, `${folder}/link`]);
  await exec("tar", ["-cf", tar, "-C", folder, "."]);
  expect((await verify(new File([readFileSync(tar)], "again.tar"))).rows).toMatchObject([{ code: "unsafe-path" }]);
});
