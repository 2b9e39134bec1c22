// The numbered files in signatures/ and anchors/. No digest covers them, so each must speak for itself.
import { fromBase64, fromUtf8 } from "../../format/bytes.js";
import { isPlainObject } from "../../format/canonical.js";
import { messageOf } from "../../format/errors.js";
import type { Reader } from "../reader.js";

export const MAX_SIDE_FILES = 1000;
const MAX_FILE_BYTES = 128 * 1024;
const NUMBERED = /^[1-9]\d{0,8}\.json$/;
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

export type SideFile = { path: string } & ({ content: Record<string, unknown> } | { problem: string });

/** In the order in which they were written. */
export async function readSideFiles(reader: Reader, folder: string): Promise<SideFile[]> {
  let names: string[];
  try {
    names = ((await reader.list(folder)) ?? []).map(({ name }) => name);
    if (names.length > MAX_SIDE_FILES) throw new Error(`it has ${names.length} files; the limit is ${MAX_SIDE_FILES}`);
  } catch (error) {
    return [{ path: folder, problem: messageOf(error) }];
  }
  const files: SideFile[] = [];
  for (const name of names.sort((a, b) => a.length - b.length || (a < b ? -1 : 1))) {
    const path = `${folder}/${name}`;
    try {
      if (!NUMBERED.test(name)) throw new Error(`${folder}/ may hold only 1.json, 2.json and so on`);
      files.push({ path, content: parseObject(await reader.read(path, MAX_FILE_BYTES)) });
    } catch (error) {
      files.push({ path, problem: messageOf(error) });
    }
  }
  return files;
}

function parseObject(bytes: Uint8Array): Record<string, unknown> {
  let content: unknown;
  try {
    content = JSON.parse(fromUtf8(bytes));
  } catch {
    throw new Error("it is not JSON in UTF-8");
  }
  if (!isPlainObject(content) || typeof content.format !== "string") throw new Error("it names no format");
  return content;
}

/** What is wrong with the members of a file that allows no others, if anything. */
export function shapeProblem(
  content: Record<string, unknown>,
  shape: Record<string, (value: unknown) => boolean>,
): string | undefined {
  const other = Object.keys(content).find((member) => !Object.hasOwn(shape, member));
  if (other !== undefined) return `it has the unknown member ${JSON.stringify(other)}`;
  const bad = Object.entries(shape).find(([member, holds]) => !holds(content[member]));
  return bad && `its "${bad[0]}" is missing or has the wrong form`;
}

export function isString(value: unknown): value is string {
  return typeof value === "string";
}

/** Base64 in its one padded spelling. */
export function isBase64(value: unknown): value is string {
  return isString(value) && value.length % 4 === 0 && BASE64.test(value) && btoa(atob(value)) === value;
}

export function decodedLength(value: unknown): number {
  return isBase64(value) ? fromBase64(value).length : Number.NaN;
}
