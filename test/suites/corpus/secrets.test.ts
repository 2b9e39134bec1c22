// Real exchanges with model APIs hold signatures, ids, digests and encrypted reasoning. All of it is content.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { snapshot } from "../../../src/record/value/snapshot.js";
import { findInBody } from "../../../src/redact/body.js";
import { Secrets } from "../../../src/redact/secrets.js";
import { corpus, skipWithoutCorpus } from "../../support/project.js";

beforeEach(skipWithoutCorpus);

test("nothing is cut from any exchange with a model, as a body, a text or a parsed value", () => {
  const lines = readFileSync(join(corpus, "model-calls/cases.jsonl"), "utf8").trim().split("\n");
  const secrets = new Secrets();
  const cut = lines.flatMap((line) => {
    const { name, request, response } = JSON.parse(line);
    const answer = response.body ? Buffer.from(response.body) : Buffer.from(response.bodyBase64, "base64");
    const texts = [request.url, request.body ?? "", response.body ?? ""];
    const values = texts.flatMap((text) => (text.startsWith("{") ? [text] : (text.match(/(?<=^data: )\{.*/gm) ?? [])));
    const cuts = [
      ...findInBody(secrets, Buffer.from(request.body ?? ""), "application/json"),
      ...findInBody(secrets, answer, response.headers["content-type"]),
      ...[...texts, ...values.map((json) => JSON.parse(json))].flatMap((value) => snapshot(value, { secrets }).cuts),
    ];
    return cuts.length > 0 ? name : [];
  });
  expect([lines.length, cut]).toEqual([124, []]);
});
