import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { type Embedded, EVIDENCE_ELEMENT, type ViewerSetup } from "./embedded.js";

/** The whole page. It holds no verdict and no markup of a run: the script works both out from `evidence`. */
export function reportHtml(evidence?: Embedded): Promise<string> {
  return pageHtml("stagewire report", evidence, []);
}

/** The same page, which asks the server that sent it for a store's runs. */
export function viewerHtml(setup: ViewerSetup): Promise<string> {
  return pageHtml("stagewire", setup, ["connect-src 'self'"]);
}

async function pageHtml(
  title: string,
  evidence: Embedded | ViewerSetup | undefined,
  allowed: string[],
): Promise<string> {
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
  return `<!doctype html>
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
<script type="application/json" id="${EVIDENCE_ELEMENT}">${JSON.stringify(evidence ?? null).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
</body>
</html>
`;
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
