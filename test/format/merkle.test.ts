import { expect, test } from "vitest";
import { root, sha256 } from "../../scripts/vectors/forge.js";
import { checkInclusion, merkleRoot, merkleTree, proveInclusion } from "../../src/format/merkle.js";
import { sampleOf } from "../support/slow.js";

const LEAVES = Array.from({ length: 100 }, (_, i) => sha256(`leaf ${i}`));
const OTHER = sha256("other");

test("at sizes to 100, each proof holds, and fails with any one part corrupted", () => {
  const sizes = LEAVES.map((_, index) => index + 1);
  for (const size of [...sizes.slice(0, 9), ...sampleOf(sizes.slice(9), 23)]) {
    const leaves = LEAVES.slice(0, size);
    const tree = merkleTree(leaves);
    expect(tree.root).toBe(root(leaves));
    for (const [index, leaf] of leaves.entries()) {
      const proof = tree.prove(index);
      const { path } = proof;
      const corrupted = [
        ...path.flatMap((_, i) => [{ path: path.with(i, OTHER) }, { path: path.toSpliced(i, 1) }]),
        { path: [...path, OTHER] },
        { index: index + 1 },
        { index: index - 1 },
      ];
      expect({
        holds: checkInclusion(leaf, proof, tree.root),
        short: path.length <= Math.ceil(Math.log2(size)),
        otherLeaf: checkInclusion(OTHER, proof, tree.root),
        otherRoot: checkInclusion(leaf, proof, OTHER),
        accepted: corrupted.filter((change) => checkInclusion(leaf, { ...proof, ...change }, tree.root)),
      }).toEqual({ holds: true, short: true, otherLeaf: false, otherRoot: false, accepted: [] });
    }
  }
});

test("no leaves give the digest of no bytes, and one leaf is its own root", () => {
  expect(merkleRoot([])).toBe(sha256(""));
  expect(merkleRoot([OTHER])).toBe(OTHER);
});

test.each([-1, 3, 0.5, Number.NaN])("there is no proof for leaf %s of three", (index) => {
  expect(() => proveInclusion(LEAVES.slice(0, 3), index)).toThrow(expect.objectContaining({ code: "bad-leaf-index" }));
});

test.each([1, 2, 3, 5])("a last leaf that is no digest is refused, among %i", (size) => {
  const leaves = [...LEAVES.slice(0, size - 1), OTHER.toUpperCase()];
  expect(() => merkleRoot(leaves)).toThrow(expect.objectContaining({ code: "bad-digest" }));
});

test("a malformed proof is false, not an error", () => {
  const [leaf, sibling] = LEAVES;
  const top = merkleRoot([leaf, sibling]);
  expect(checkInclusion(leaf, { index: 0, leaves: 2, path: ["zz"] }, top)).toBe(false);
  expect(checkInclusion(leaf, { index: 0, leaves: Infinity, path: [sibling] }, top)).toBe(false);
});
