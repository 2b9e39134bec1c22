import { readdirSync, readFileSync } from "node:fs";

/** A comment with the licence of each package that one of these files belongs to. Empty if there is none. */
export function licenceComment(files) {
  const folders = new Set(files.flatMap((file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  if (folders.size === 0) return "";
  return `\n/*! Bundled software\n\n${[...folders].sort().map(notice).join("\n\n").replaceAll("*/", "* /")}*/\n`;
}

function notice(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  const text = file ? readFileSync(`${folder}/${file}`, "utf8") : `Copyright ${author?.name ?? author}`;
  return `${name} ${version} (${license})\n${text}`;
}
