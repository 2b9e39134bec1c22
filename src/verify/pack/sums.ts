// SHA256SUMS, in the form that `sha256sum -c` reads.

import { isPlainPath, type Reader, walk } from "../../files/index.js";
import { digestHex, LIMITS } from "../../format/index.js";
import { SUMS_FILE } from "../../read/index.js";
import { codeOf, fromUtf8, messageOf } from "../../util/index.js";
import type { VerifyOptions } from "../options.js";
import { fail, notRun, pass, type Row } from "../report.js";

const CHECK = "checksums";

export function formatSums(digests: ReadonlyMap<string, string>): string {
  return [...digests].map(([path, digest]) => `${digestHex(digest)}  ${path}\n`).join("");
}

function parseSums(text: string): Map<string, string> {
  if (/^\uFEFF|\r/.test(text)) throw new Error("it has gained CRLF line endings or a byte-order mark");
  const digests = new Map<string, string>();
  for (const [at, line] of text.replace(/\n$/, "").split("\n").entries()) {
    const [, hex, path = ""] = /^([0-9a-f]{64}) [ *](.+)$/s.exec(line) ?? [];
    if (!isPlainPath(path)) throw new Error(`line ${at + 1} is not a digest and a plain path`);
    if (digests.has(path)) throw new Error(`line ${at + 1} lists ${path} again`);
    digests.set(path, `sha256:${hex}`);
  }
  return digests;
}

export async function checkSums(pack: Reader, { onProgress }: VerifyOptions): Promise<Row[]> {
  let listed: Map<string, string>;
  try {
    listed = parseSums(fromUtf8(await pack.read(SUMS_FILE, LIMITS.manifestBytes)));
  } catch (error) {
    return [fail(CHECK, "pack-sums-malformed", `${SUMS_FILE} cannot be used: ${messageOf(error)}`, SUMS_FILE)];
  }
  const rows = (await walk(pack))
    .filter((path) => path !== SUMS_FILE && !path.endsWith("/") && !listed.has(path))
    .map((path) => fail(CHECK, "pack-file-unlisted", `${path} is in the pack but not in ${SUMS_FILE}`, path));
  let done = 0;
  let matched = 0;
  for (const [path, digest] of listed) {
    const fault = await checkFile(pack, path, digest);
    if (fault) rows.push(fault);
    else matched++;
    onProgress?.(++done, listed.size);
  }
  if (rows.some(({ result }) => result === "FAIL")) return rows;
  return [pass(CHECK, `${matched} files match ${SUMS_FILE}, and the pack holds none that it does not list`), ...rows];
}

async function checkFile(pack: Reader, path: string, listed: string): Promise<Row | undefined> {
  try {
    const { digest } = await pack.digest(path);
    if (digest === listed) return undefined;
    return fail(CHECK, "pack-file-changed", `${path} has the digest ${digest}; ${SUMS_FILE} gives ${listed}`, path);
  } catch (error) {
    return codeOf(error) === "left-out"
      ? notRun(CHECK, "pack-file-left-out", messageOf(error), path)
      : fail(CHECK, "pack-file-missing", messageOf(error), path);
  }
}
