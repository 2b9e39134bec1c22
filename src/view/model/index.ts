// The one model of runs, for display. `text/` and `page/` only present it, so what is new to show starts here.
export * from "./check.js";
export * from "./claims.js";
export * from "./content.js";
export * from "./evidence.js";
export * from "./findings.js";
export * from "./gist.js";
export * from "./limits.js";
export * from "./run.js";
export * from "./stage.js";
export * from "./timeline.js";
export * from "./trusted.js";
export * from "./turns.js";
export * from "./values.js";
export * from "./verdict.js";
export * from "./wording.js";
