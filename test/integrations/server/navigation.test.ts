import { expect, test } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { recordHandler } from "../../../src/entry/server.js";
import { recording } from "./support.js";

// The digests that next/navigation throws.
test.each([
  ["NEXT_REDIRECT;replace;/a;b;307;", { status: 307, headers: { location: "/a;b" } }],
  ["NEXT_HTTP_ERROR_FALLBACK;404", { status: 404, headers: {} }],
  ["NEXT_NOT_FOUND", { status: 404, headers: {} }],
])("Next.js's signal %s is a response, and no error", async (digest, response) => {
  const signal = Object.assign(new Error(digest), { digest });
  const guard = stage("guard", () => Promise.reject(signal));
  const { options, next } = recording({ stages: [guard] });
  await expect(recordHandler(options, async (_: Request) => guard())(new Request("http://app.example/"))).rejects.toBe(
    signal,
  );
  const run = await next();
  expect([run.outcomes, await run.stage("request").result()]).toEqual([{ guard: "refused", request: "ok" }, response]);
});
