import { expect, test } from "vitest";
import { checkOpenTimestamps } from "../../../src/verify/provenance/methods/opentimestamps.js";
import { attestationsOf, formatOts, parseOts, parseOtsTree } from "../../../src/verify/provenance/methods/ots-file.js";

const hex = (text: string) => Buffer.from(text, "hex");
const digest = Buffer.alloc(32, 7);
const START = `004f70656e54696d657374616d7073000050726f6f6600bf89e2e884e892940108${digest.toString("hex")}`;
const BLOCK_5 = "000588960d73d719010105";
const PENDING = "0083dfe30d2ef90c8e";
const header = (root: Buffer) => ({
  bitcoinHeaders: [JSON.stringify({ 5: `${"00".repeat(36)}${root.toString("hex")}80510100${"00".repeat(8)}` })],
});

test.each([
  ["02", "a9993e364706816aba3e25717850c26c9cd0d89d"],
  ["03", "8eb208f7e05d987a9b044a8e98c6b087f15a0bfc"],
  ["08", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"],
  ["67", "4e03657aea45a94fc7d47ba826c8d667c0d1e6e33a64a036ec44f58fa12d6c45"],
  ["f00100", "61626300"],
  ["f10100", "00616263"],
  ["f2", "636261"],
  ["f3", "363136323633"],
])("the operation %s on abc", (operation, expected) => {
  const [leaf] = attestationsOf(parseOtsTree(Buffer.from("abc"), hex(operation + BLOCK_5)));
  expect(Buffer.from(leaf!.stamp.message).toString("hex")).toBe(expected);
});

test("a fork with a long argument is written back as it was read", () => {
  const file = hex(`${START}ff${BLOCK_5}f08101${"aa".repeat(129)}08${BLOCK_5}`);
  expect(Buffer.from(formatOts(parseOts(file)))).toEqual(file);
});

test("a block counts only by the user's header, and only at that header's time", () => {
  const proof = hex(START + BLOCK_5);
  expect(checkOpenTimestamps(proof, digest, header(digest), "1970-01-02T00:00:00Z")).toMatchObject({
    existedBy: Date.parse("1970-01-02T02:00:00Z"),
  });
  expect(checkOpenTimestamps(proof, digest, {}, "1970-01-02T00:00:00Z")).toMatchObject({ code: "anchor-untrusted" });
  expect(checkOpenTimestamps(proof, digest, header(Buffer.alloc(32)))).toMatchObject({ code: "anchor-invalid" });
  expect(checkOpenTimestamps(proof, digest, header(digest), "1970-01-01")).toMatchObject({ code: "anchor-invalid" });
});

test.each([
  ["ends too early", START],
  ["after its end", `${START + BLOCK_5}00`],
  ["unknown operation", `${START}55${BLOCK_5}`],
  ["deeper than", START + "08".repeat(60_000)],
  ["longer than 4096", START + "f3".repeat(40)],
  ["too large", `${START}f0${"ff".repeat(20)}`],
  ["forbidden character", `${START + PENDING}02011b`],
  ["not an OpenTimestamps file", "00"],
])("a proof is refused for its cause: %s", (cause, proof) => {
  expect(checkOpenTimestamps(hex(proof), digest, {})).toMatchObject({
    code: "anchor-malformed",
    detail: expect.stringContaining(cause),
  });
});
