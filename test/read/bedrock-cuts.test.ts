import { expect, test } from "vitest";
import { parseReply } from "../../src/read/model-call/body.js";
import { findInBase64Events } from "../../src/redact/base64-events.js";

const SECRET = "s3cr3t-Of-The-Vault";

/** One event of Bedrock's stream, with the secret cut as the recorder cuts it. Its checksums are left zero. */
function cutEvent(value: object) {
  const payload = Buffer.from(JSON.stringify({ bytes: Buffer.from(JSON.stringify(value)).toString("base64") }));
  const find = (lines: Buffer) => [{ start: lines.indexOf(SECRET), end: lines.indexOf(SECRET) + SECRET.length }];
  for (const { start, end } of findInBase64Events(payload, find)) payload.fill("*", start, end);
  const event = Buffer.concat([Buffer.alloc(12), payload, Buffer.alloc(4)]);
  event.writeUInt32BE(event.length);
  return event;
}

test.each([
  [SECRET, /^\*+$/],
  [`Your key is: ${SECRET}`, /^Your key is.*\*$/],
  [`${SECRET} is the key`, /^\*.*s the key$/],
  [`It is "${SECRET}", I think`, /^It is.*\*.* I think$/],
])("a Bedrock event that says %j is read around its cut, wherever the groups of base64 fall", (text, expected) => {
  for (const pad of ["", "a", "aa"])
    for (const delta of [{ text }, { text, index: 0 }]) {
      const [nested] = parseReply(cutEvent({ pad, delta })).parts;
      const [flat] = parseReply(cutEvent({ pad, ...delta })).parts;
      expect([nested?.delta.text, flat?.text]).toEqual([
        expect.stringMatching(expected),
        expect.stringMatching(expected),
      ]);
    }
});
