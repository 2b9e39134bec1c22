import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { type Embedded, EVIDENCE_ELEMENT, type ViewerSetup } from "./embedded.js";

/** The whole page. It holds no verdict and no markup of a run: the script works both out from `evidence`. */
export async function reportHtml(evidence?: Embedded): Promise<string> {
  return (await pageAroundEvidence()).join(inertJson(evidence ?? null));
}

/** The same page, which asks the server that sent it for a store's runs. */
export async function viewerHtml(setup: ViewerSetup): Promise<string> {
  return (await pageAroundEvidence("stagewire", ["connect-src 'self'"])).join(inertJson(setup));
}

/** JSON that cannot end the element that holds it. */
export function inertJson(value: unknown): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c");
}

export async function pageAroundEvidence(
  title = "stagewire report",
  allowed: string[] = [],
): Promise<[before: string, after: string]> {
  const [script, style] = await Promise.all([builtFile("report-page.js"), builtFile("report-page.css")]);
  const policy = [
    "default-src 'none'",
    // The Brotli decoder is WebAssembly. This source allows no `eval` of JavaScript.
    `script-src ${hashSource(script)} 'wasm-unsafe-eval'`,
    `style-src ${hashSource(style)}`,
    ...allowed,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  const before = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${style}</style>
</head>
<body>
<p id="unstarted">Nothing has been checked: this page's script has not run. Open the file itself, unchanged, in a current browser with JavaScript on.</p>
<script type="application/json" id="${EVIDENCE_ELEMENT}">`;
  const after = `</script>
<script>${script}</script>
</body>
</html>
`;
  return [before, after];
}

async function builtFile(name: string): Promise<string> {
  const root = dirname(createRequire(import.meta.url).resolve("stagewire/package.json"));
  // A browser hashes an inline element after it has normalised the line endings.
  return gunzipSync(await readFile(join(root, "dist", `${name}.gz`)))
    .toString()
    .replace(/\r\n?/g, "\n");
}

function hashSource(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
