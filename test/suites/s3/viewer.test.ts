import { expect, test } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { closedRun } from "../../lineage/support.js";
import { stagewire, tempDir } from "../../support/project.js";
import { viewer } from "../../support/viewer.js";
import { useMinio } from "./minio.js";

const minio = useMinio();

test("the viewer lists, opens, compares and charts the runs of a bucket", async () => {
  const [dir, { location }] = [tempDir(), await minio.bucket()];
  const answer = stage("answer", (question: string) => `Re: ${question}`);
  await closedRun(dir, answer, { id: "a", input: "one" });
  await closedRun(dir, answer, { id: "b", input: "two", packed: true });
  expect(await stagewire("push", dir, location)).toMatchObject({ code: 0 });
  expect(await stagewire("seal", location)).toMatchObject({ code: 0 });
  const { ask } = await viewer([location]);
  expect(await ask("runs")).toMatchObject({
    runs: [
      { id: "b", answered: "Re: two" },
      { id: "a", state: "sealed" },
    ],
  });
  for (const id of ["a", "b"]) {
    expect(await ask("evidence", `run=${id}`)).toMatchObject({ runs: [id] });
    expect(await ask("verification", `run=${id}`)).toMatchObject({ report: { summary: { result: "PASS" } } });
  }
  expect(await ask("comparison", "a=a&b=b")).toMatchObject({ first: "answer" });
  expect((await ask("activity")).periods).not.toHaveLength(0);
});
