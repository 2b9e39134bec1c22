// A replay has no network, so it must have fetched all that it needs from a bucket before it starts.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { expect, test } from "vitest";
import { run, stage } from "../../../src/entry/record.js";
import { pushTo, seal } from "../../../src/entry/store.js";
import { cli, exec, root, tempDir } from "../../support/project.js";
import { useMinio } from "./minio.js";

const minio = useMinio();
const double = stage("double", (number) => 2 * number);

test.each(["folder", "packed", "encrypted"])(
  "a bucket's %s runs are replayed with the network closed",
  async (form) => {
    const [{ location, Bucket }, cwd, TMPDIR] = [await minio.bucket(), tempDir(), tempDir()];
    const identity = await generateX25519Identity();
    const keys = form === "encrypted" ? `${(await minio.bucket()).location}/keys` : undefined;
    const storage = keys ? { encrypt: { to: [await identityToRecipient(identity)] } } : { packed: form === "packed" };
    for (const input of [1, 2, 3]) {
      const options = { dir: tempDir(), id: `run-${input}`, input, stages: [double], push: pushTo(location, { keys }) };
      expect((await (await run({ ...options, ...storage }, double)).closed).error).toBeUndefined();
    }
    if (!keys) await seal(location);
    writeFileSync(join(cwd, "me.txt"), identity);
    const env = { ...process.env, TMPDIR, ...(keys && { STAGEWIRE_KEYS: keys, STAGEWIRE_IDENTITY: "me.txt" }) };
    async function replay(path, body, ...flags) {
      const head = `import { stage } from ${JSON.stringify(join(root, "dist/record.js"))};`;
      writeFileSync(join(cwd, "app.mjs"), `${head} export default stage("double", async (number) => ${body});`);
      const args = [cli, "replay", path, "--module", "app.mjs", "--json", ...flags];
      const { code, stdout, stderr } = await exec(process.execPath, args, { cwd, env });
      expect(stdout, stderr).not.toBe("");
      return { code, ...JSON.parse(stdout) };
    }

    expect(await replay(location, "2 * number", "--out", "next")).toMatchObject({ code: 0, summary: { pass: 3 } });
    expect(await replay(location, "number + 2")).toMatchObject({ code: 1, summary: { pass: 1, fail: 2 } });
    // A difference is replayed a second time, which reads the run again.
    const one = await replay(`${location}/run-3`, "number + 2");
    expect(one).toMatchObject({ code: 1, rows: [{ code: "output-differs", changes: [{ before: "6", after: "5" }] }] });
    const calling = await replay(location, "(await fetch(process.env.AWS_ENDPOINT_URL), 2 * number)");
    expect(calling.findings).toMatchObject([{ count: 3, rows: [{ code: "request-not-recorded" }] }]);
    expect(readdirSync(TMPDIR)).toEqual([]);

    if (form !== "packed") return;
    await minio.s3.putObject({ Bucket, Key: "fleet/prod/run-2.tar.br", Body: "damaged" });
    const { runs } = await replay(location, "2 * number");
    expect(Object.fromEntries(runs.map(({ id, result }) => [id, result]))).toEqual({
      "run-1": "PASS",
      "run-2": "NOT-RUN",
      "run-3": "PASS",
    });
  },
);
