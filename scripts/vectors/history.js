// Vectors are added, never changed. This holds the working tree's to the first version that git has of each.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { readFiles } from "./files.js";

/** The lists at the top of `vectors/` grow, so they are judged entry by entry. */
const isList = (path) => /^[^/]+\.json$/.test(path);

/** What was changed or removed, in words. */
export function historyProblems(repository) {
  const git = (...args) => execFileSync("git", args, { cwd: repository, encoding: "utf8", maxBuffer: 2 ** 28 });
  const algorithm = git("rev-parse", "--show-object-format").trim();
  const blobId = (bytes) => createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  const now = readFiles(join(repository, "vectors"));
  const { blobs, entries } = firstVersions(git);
  const problems = [];

  for (const [path, id] of blobs) {
    if (!now.has(path)) problems.push(`${path} was removed`);
    else if (blobId(now.get(path)) !== id) problems.push(`${path} was edited`);
  }
  const current = new Map([...now].filter(([path]) => isList(path)).flatMap(([path, text]) => entriesOf(path, text)));
  for (const [name, { entry, files }] of entries) {
    const kept = current.get(name);
    const withdrawn = entry.withdrawn ?? kept?.withdrawn;
    if (!kept) problems.push(`${name} was removed`);
    else if (!isDeepStrictEqual({ withdrawn, ...kept }, { ...entry, withdrawn })) problems.push(`${name} was edited`);
    else if (entry.withdrawn && !kept.withdrawn) problems.push(`${name} is no longer withdrawn`);
    const added = [...now.keys()].filter((path) => path.startsWith(`${entry.path}/`) && !files.has(path));
    for (const path of added) problems.push(`${path} was added to ${name}`);
  }
  for (const [name, { id, withdrawn }] of current) {
    if (withdrawn === undefined) continue;
    const replaced = withdrawn.replacement !== id && current.has(`${name.split(" ")[0]} ${withdrawn.replacement}`);
    if (replaced && /^\d{4}-\d\d-\d\d$/.test(withdrawn.date) && withdrawn.reason) continue;
    problems.push(`${name} is withdrawn without a date, a reason and a replacement in its list`);
  }
  return problems;
}

function entriesOf(path, text) {
  return JSON.parse(text).vectors.map((entry) => [`${path} ${entry.id}`, entry]);
}

function firstVersions(git) {
  const blobs = new Map();
  const entries = new Map();
  const commits = git("log", "--reverse", "--topo-order", "--full-history", "--format=%H", "--", "vectors");
  for (const commit of commits.split("\n").filter(Boolean)) {
    const lines = git("ls-tree", "-rz", commit, "--", "vectors/").split("\0").filter(Boolean);
    const files = new Map(
      lines.map((line) => /^\S+ \S+ (\S+)\tvectors\/(.*)$/s.exec(line)).map(([, id, path]) => [path, id]),
    );
    for (const [path, id] of files) {
      if (!isList(path)) {
        if (path !== "README.md" && !blobs.has(path)) blobs.set(path, id);
        continue;
      }
      for (const [name, entry] of entriesOf(path, git("cat-file", "blob", id))) {
        if (!entries.has(name)) entries.set(name, { entry, files });
        // A withdrawal, once made, is as permanent as the rest.
        else if (entry.withdrawn) entries.get(name).entry.withdrawn ??= entry.withdrawn;
      }
    }
  }
  return { blobs, entries };
}
