// What to tell someone who gave the page something other than evidence.

import { type Reader, within } from "../../files/index.js";
import { LEDGER_FOLDER, MANIFEST_FILE } from "../../format/index.js";
import { inclusionProofs } from "../../ledger/index.js";
import { GUIDE_FILE, isPack, isStore, PACK_FILE, RUNS_FOLDER, SUMS_FILE } from "../../read/index.js";
import { readTrusted, TRUSTED_KINDS, type TrustedKind } from "./trusted.js";
import { inQuotes } from "./wording.js";

/** Its message says what was given, and what to give instead. */
export class WrongInputError extends Error {}

const GENERAL = "Choose the zip that you were sent, or the folder that it unpacks to.";
const RUN_PARTS = /^(receipts|artifacts|kept|signatures|anchors)$/;

export function isPartOfEvidence(name: string): boolean {
  return [PACK_FILE, SUMS_FILE, GUIDE_FILE, MANIFEST_FILE].includes(name) || /^\d\d+-[^\d].*\.json$/.test(name);
}

export async function adviceOnFile(file: File): Promise<string> {
  const name = inQuotes(file.name);
  if (file.size === 0) return `${name} is empty. Download or copy it again.`;
  if (isPartOfEvidence(file.name)) {
    return `${name} is only one file of the evidence. Choose the whole folder, or the zip that it came in.`;
  }
  if (/\.html?$/i.test(file.name)) {
    return `${name} is a web page. This page checks the evidence itself, and not another report. ${GENERAL}`;
  }
  if (/\.(7z|rar|gz|tgz)$/i.test(file.name)) {
    return `${name} is a kind of archive that this page cannot open. Unpack it, and choose the folder.`;
  }
  const trusted = await readTrusted(file, Object.keys(TRUSTED_KINDS) as TrustedKind[]).catch(() => undefined);
  if (trusted) {
    const advice = "Open the evidence first, then add this file with the buttons under the verdict.";
    return `${name} is a ${TRUSTED_KINDS[trusted.kind]}, and not evidence. ${advice}`;
  }
  return `${name} is not a stagewire pack or run. ${GENERAL}`;
}

/** For a folder or a zip that is not a run, a store or a pack. */
export async function adviceOnFolder(reader: Reader, given: string): Promise<string> {
  const name = inQuotes(given);
  const entries = (await reader.list("")) ?? [];
  if (entries.length === 0) return `${name} is empty. ${GENERAL}`;
  if (RUN_PARTS.test(given) || given === LEDGER_FOLDER) {
    return `${name} is only a part of the evidence. Choose the folder that holds it.`;
  }
  if (/^\d+-/.test(given) && entries.every(({ folder }) => !folder)) {
    return `${name} holds only one stage's files. Choose the run's folder, which has ${MANIFEST_FILE} in it.`;
  }
  const inner = await evidenceIn(reader, 2);
  return inner === undefined
    ? `${name} holds no stagewire pack or run. ${GENERAL}`
    : `${name} is not evidence itself, but ${inQuotes(inner)} in it may be. Choose that by itself.`;
}

/** A pack's folder of runs looks like a store that has lost its ledger, which would fail as if it were tampered with. */
export async function assertNotPartOfPack(store: Reader, name: string | undefined, ids: string[]): Promise<void> {
  if (name !== RUNS_FOLDER || (await store.list(LEDGER_FOLDER))) return;
  for (const id of ids) {
    if ((await inclusionProofs(within(store, id))).length === 0) continue;
    throw new WrongInputError(
      `${inQuotes(name)} has sealed runs, but not their ledger. If it lies in a pack, choose the folder that holds it. ` +
        "If this is all that you were sent, a part is missing: do not rely on it, and ask for the whole.",
    );
  }
}

async function evidenceIn(reader: Reader, depth: number): Promise<string | undefined> {
  const entries = (await reader.list("")) ?? [];
  const zip = entries.find(({ name }) => /\.zip$/i.test(name));
  if (zip) return zip.name;
  for (const { name } of entries.filter(({ folder }) => folder)) {
    const inner = within(reader, name);
    if ((await isPack(inner)) || (await isStore(inner))) return name;
    const deeper = depth > 0 && (await evidenceIn(inner, depth - 1));
    if (deeper) return `${name}/${deeper}`;
  }
  return undefined;
}
