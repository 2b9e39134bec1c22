import { expect, test } from "vitest";
import { storeView } from "../../src/cli/views/replay.js";
import { replayAll } from "../../src/replay/store-report.js";

/** The report on a store whose runs gave these rows. */
function reportOn(...runs) {
  const replay = async (id) => {
    const rows = runs[id];
    return { rows, summary: { result: rows.some(({ result }) => result === "FAIL") ? "FAIL" : "PASS" } };
  };
  return replayAll({ ids: Object.keys(runs), replay } as never, () => {});
}

const missing = (call) => ({
  result: "FAIL",
  name: "exchange",
  code: "request-not-made",
  detail: `${call} is missing`,
});
const threw = (message) => ({
  result: "FAIL",
  name: "outputs",
  subject: "request",
  code: "output-differs",
  detail: "it came out otherwise than in the run",
  changes: [{ path: "outcome", before: '"ok"', after: `"error: ${message}"` }],
});

test("an error that the server caught is the finding, not the calls that it kept from being made", async () => {
  const { findings } = await reportOn(
    [missing("GET"), threw("no user")],
    [missing("SET"), threw("no user")],
    [missing("GET"), threw("no order")],
  );
  expect(findings.map(({ count, rows }) => [count, rows[0]])).toEqual([
    [2, threw("no user")],
    [1, threw("no order")],
  ]);
});

test("one change to the arguments of several tools is one finding", async () => {
  const differing = (tool, path) => {
    const row = { result: "FAIL", name: "mcp", code: "request-differs", subject: "stagewire.mcp" };
    return [{ ...row, detail: `${tool} differs from the recorded call`, changes: [{ path, after: "x" }] }];
  };
  const { findings } = await reportOn(
    differing("refund", "params.arguments.tenant"),
    differing("order_status", "params.arguments.tenant"),
    differing("refund", "params.arguments.amount"),
  );
  expect(findings.map(({ count }) => count)).toEqual([2, 1]);
});

test("noise in a Redis command is named by its argument", async () => {
  const noisy = (subject, path) => ({ result: "PASS", name: "call", subject, detail: "", noise: [path] });
  const { notes } = await reportOn([noisy("stagewire.redis#3", "command[12][3]"), noisy("ask", "body.items[4].id")]);
  expect(notes.map(({ note }) => note)).toEqual([
    "left out as noise: command[12][3] in stagewire.redis",
    "left out as noise: body.items[].id in ask",
  ]);
});

test("a live request that changed no output is said to, unless the outputs were not compared", async () => {
  const sent = { result: "FAIL", name: "exchange", code: "request-differs", detail: "sent", sent: true };
  const outputs = (result) => ({ result, name: "outputs", detail: "" });
  const report = await reportOn([sent, outputs("PASS")], [sent, outputs("NOT-RUN")], [sent], [outputs("PASS")]);
  expect(storeView(report)).toContain("In 1 run that sent a request, the outputs are as before.");
});
