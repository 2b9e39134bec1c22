// The rules on imports in src/, type imports and dynamic ones included. `npm run lint` holds them.

/** A folder may import from its own row and from those below. */
const ROWS = [
  ["entry", "cli"],
  ["integrations", "prml", "replay"],
  ["audit", "anchor"],
  ["view"],
  ["manage", "catalog", "diff"],
  ["verify"],
  ["lineage"],
  ["read"],
  ["ledger"],
  ["record"],
  ["capture"],
  ["redact"],
  ["files"],
  ["format", "util"],
];

const inside = (folders) => `^src/(${folders.join("|")})/`;

const rules = [
  {
    name: "no-circle",
    comment: "Move what both files need into a third.",
    from: {},
    to: { circular: true },
  },
  {
    name: "through-the-index",
    comment: "Import another folder's index.ts, and export the name there.",
    from: { path: "^src/([^/]+)/" },
    to: { path: "^src/", pathNot: ["^src/$1/", "^src/[^/]+/index\\.ts$"] },
  },
  ...ROWS.slice(1).map((row, above) => ({
    name: "downward-only",
    comment: "The imported folder is in a higher row. Move the shared code down, or pass it in.",
    from: { path: inside(row) },
    to: { path: inside(ROWS.slice(0, above + 1).flat()) },
  })),
  {
    name: "folder-has-a-row",
    comment: "Put the file in a folder that has a row in .dependency-cruiser.js.",
    from: {},
    to: { path: "^src/", pathNot: inside(ROWS.flat()) },
  },
  {
    name: "recorder-without-undici",
    comment: "Importing some majors of undici breaks the application's fetch.",
    from: { path: inside(["record", "capture", "redact"]) },
    to: { path: "(^|node_modules/)undici(/|$)" },
  },
  {
    name: "readers-without-recorder",
    comment: "These folders also run in a browser. Move what both sides need into format/.",
    from: { path: inside(["ledger", "read", "lineage", "verify"]) },
    to: { path: inside(["record", "capture"]) },
  },
  {
    name: "util-stands-alone",
    comment: "A helper that knows a stored format belongs in format/.",
    from: { path: inside(["util"]) },
    to: { path: inside(["format"]) },
  },
  {
    name: "resolvable",
    comment: "No rule can hold an import that does not resolve.",
    from: {},
    to: { path: "^\\.", couldNotResolve: true },
  },
];

export default {
  forbidden: rules.map((rule) => ({ ...rule, severity: "error" })),
  options: { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" } },
};
