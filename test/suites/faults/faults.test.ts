import { describe, expect, it } from "vitest";
import { verify } from "../../../src/entry/verify.js";
import { recover } from "../../../src/manage/recover.js";
import { inspect } from "../../record/support.js";
import { exec, tempDir } from "../../support/project.js";

/** In a mount namespace of its own, with a 1 MiB file system as the store and few descriptors. */
async function recordWith(form: string, fault: string, policy: string, lasting: boolean) {
  const [store, copy] = [tempDir(), tempDir()];
  const script = 'mount -t tmpfs -o size=1m none "$0" && ulimit -n 128 && exec "$@"';
  const program = [
    process.execPath,
    `${import.meta.dirname}/faulty.js`,
    form,
    fault,
    policy,
    `${lasting}`,
    store,
    copy,
  ];
  const { stdout, stderr, code } = await exec("unshare", [
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    script,
    store,
    ...program,
  ]);
  expect(code, stderr).toBe(0);
  return { ...JSON.parse(stdout), dir: `${copy}/r` };
}

describe.each([
  ["full disk", "ENOSPC"],
  ["read-only folder", "EROFS"],
  ["too many open files", "EMFILE"],
])("%s", (fault, errno) => {
  describe.each([
    ["folder", "fail-closed"],
    ["folder", "fail-open"],
    ["packed", "fail-closed"],
    ["packed", "fail-open"],
  ])("in a %s run under %s", (form, policy) => {
    const failed = (n: number) => (policy === "fail-open" ? `result ${n}` : `write-failed ${errno}`);

    it("is a declared gap if it passes", async () => {
      const outcome = await recordWith(form, fault, policy, false);
      expect(outcome).toMatchObject({
        value: ["result 1", failed(2), "result 3"],
        complete: false,
        error: "write-failed",
      });
      const { manifest, nodes } = await inspect(outcome.dir);
      expect([nodes, manifest.gaps]).toMatchObject([
        ["work", "work#3", "stagewire.close"],
        [{ node: "work#2", reason: expect.stringContaining(errno) }],
      ]);
    });

    it("leaves the run unclosed if it lasts, and recoverable", async () => {
      const outcome = await recordWith(form, fault, policy, true);
      expect(outcome).toMatchObject({ value: ["result 1", failed(2), failed(3)], head: null, error: "write-failed" });
      expect((await verify(outcome.dir)).summary.result).toBe("NOT-RUN");
      await recover(outcome.dir);
      expect((await inspect(outcome.dir)).record("stagewire.close").coverage.completeness).toBe("incomplete");
    });
  });
});
