export { hashManifest } from "./amendments.js";
export { type EvaluateOptions, evaluate } from "./evaluate.js";
export { type Locked, lockManifest } from "./files.js";
export { type ManifestReport, type OtherTry, type VerifyManifestOptions, verifyManifest } from "./verify.js";
