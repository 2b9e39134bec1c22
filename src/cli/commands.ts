import type { Command } from "./command.js";

/** Commands are loaded on demand. A new one also needs a place in `JOBS`, in help.ts. */
export const COMMANDS: Record<string, () => Promise<{ default: Command }>> = {
  verify: () => import("./commands/verify.js"),
  show: () => import("./commands/show.js"),
  sources: () => import("./commands/sources.js"),
  ls: () => import("./commands/ls.js"),
  usage: () => import("./commands/usage.js"),
  changes: () => import("./commands/changes.js"),
  sql: () => import("./commands/sql.js"),
  recover: () => import("./commands/recover.js"),
  rederive: () => import("./commands/rederive.js"),
  replay: () => import("./commands/replay.js"),
  diff: () => import("./commands/diff.js"),
  keygen: () => import("./commands/keygen.js"),
  sign: () => import("./commands/sign.js"),
  seal: () => import("./commands/seal.js"),
  erase: () => import("./commands/erase.js"),
  rekey: () => import("./commands/rekey.js"),
  review: () => import("./commands/review.js"),
  anchor: () => import("./commands/anchor.js"),
  upgrade: () => import("./commands/upgrade.js"),
  sample: () => import("./commands/sample.js"),
  export: () => import("./commands/export.js"),
  report: () => import("./commands/report.js"),
  push: () => import("./commands/push.js"),
  prml: () => import("./commands/prml.js"),
};
