import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { marked, type Token } from "marked";
import { root } from "../../support/project.js";

export interface Block {
  language: string;
  code: string;
  /** Such as `docs/sealing.md:12`. */
  place: string;
}

export const PAGES = [".", "docs", "examples", "vectors"].flatMap((folder) =>
  readdirSync(join(root, folder)).flatMap((name) => (name.endsWith(".md") ? [join(folder, name)] : [])),
);

function tokensOf(page: string) {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(resolve(root, page), "utf8")), (token) => void tokens.push(token));
  return tokens;
}

export function blocksOf(page: string): Block[] {
  const lines = readFileSync(resolve(root, page), "utf8").split("\n");
  const fences = lines.flatMap((line, at) => (/^[\s>]*```/.test(line) ? [at + 1] : []));
  return tokensOf(page)
    .filter((token) => token.type === "code")
    .map(({ lang, text }, number) => ({ language: lang ?? "", code: text, place: `${page}:${fences[2 * number]}` }));
}

/** As GitHub names them. */
function anchorsOf(page: string) {
  const slugs = tokensOf(page)
    .filter((token) => token.type === "heading")
    .map(({ text }) =>
      text
        .toLowerCase()
        .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  return slugs.map((slug, at) => {
    const repeats = slugs.slice(0, at).filter((earlier) => earlier === slug).length;
    return repeats === 0 ? slug : `${slug}-${repeats}`;
  });
}

/** `base` is the folder that holds the page: the repository, or the installed package. */
export function brokenLinks(page: string, base = root): string[] {
  const links = tokensOf(page).flatMap((token) =>
    token.type === "link" || token.type === "image" ? [token.href] : [],
  );
  return links.filter((link) => {
    if (/^[a-z]+:/.test(link)) return false;
    const [path, anchor] = link.split("#").map(decodeURIComponent);
    const target = path === "" ? resolve(base, page) : resolve(base, dirname(page), path);
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
}
