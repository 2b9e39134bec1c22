import { canonicalize, checkInclusion, digest, merkleRoot, proveInclusion } from "stagewire/verify";

const bytes = canonicalize({ score: "0.5" }); // throws on a number
const leaves = [digest(bytes), digest({ score: "0.7" })]; // bytes as they are, other values in canonical form
console.log(checkInclusion(digest(bytes), proveInclusion(leaves, 0), merkleRoot(leaves))); // true
