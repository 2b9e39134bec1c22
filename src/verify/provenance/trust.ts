// The trust file lists every signing key that was ever used, each with the period in which it was valid.
import { isDigest } from "../../format/index.js";
import { isPlainObject } from "../../util/index.js";
import { type RootFile, rootFileJson, rootParser } from "./roots.js";
import { parseInstant } from "./time.js";

export const TRUST_FORMAT = "stagewire-trust/1";
const ONETRACE_TRUST_FORMAT = "onetrace-trust/0.1";
const KEY_MEMBERS = ["key_id", "label", "valid_from", "valid_until", "compromised"];

export interface TrustedKey {
  key_id: string;
  label: string;
  valid_from?: string;
  valid_until?: string;
  /** Someone else may have had the key since `valid_until`, so only an anchor can date a run that it signed. */
  compromised?: boolean;
}

export const trustedKeys = rootParser("a trust file", parseTrustFile);

function parseTrustFile(file: RootFile): TrustedKey[] {
  const trust = rootFileJson(file);
  if (!isPlainObject(trust) || (trust.format !== TRUST_FORMAT && trust.format !== ONETRACE_TRUST_FORMAT)) {
    throw new Error(`its "format" must be "${TRUST_FORMAT}" or "${ONETRACE_TRUST_FORMAT}"`);
  }
  refuseOthers(trust, ["format", "keys"], "it");
  if (!Array.isArray(trust.keys)) throw new Error('its "keys" must be a list');
  return trust.keys.map((key, index) => parseKey(key, `key ${index + 1}`));
}

function parseKey(key: unknown, which: string): TrustedKey {
  if (!isPlainObject(key)) throw new Error(`${which} must be an object`);
  refuseOthers(key, KEY_MEMBERS, which);
  const id = String(key.key_id).toLowerCase();
  if (!isDigest(id)) throw new Error(`${which} needs a "key_id" of "sha256:" and 64 hex digits`);
  if (typeof key.label !== "string" || key.label === "") throw new Error(`${which} needs a "label"`);
  for (const end of ["valid_from", "valid_until"]) {
    if (end in key && Number.isNaN(parseInstant(key[end]))) {
      throw new Error(`"${end}" of ${which} must be a date or a time with a zone, such as 2026-01-31T12:00:00Z`);
    }
  }
  if (parseInstant(key.valid_from) > parseInstant(key.valid_until)) {
    throw new Error(`the window of ${which} ends before it starts`);
  }
  if (typeof (key.compromised ?? false) !== "boolean") throw new Error(`"compromised" of ${which} must be a boolean`);
  if (key.compromised && !("valid_until" in key)) throw new Error(`${which} is compromised, so it needs "valid_until"`);
  return { ...key, key_id: id, label: key.label };
}

/** A misspelt `valid_until` that was passed over would leave a retired key valid. */
function refuseOthers(object: object, members: string[], which: string): void {
  const other = Object.keys(object).find((member) => !members.includes(member));
  if (other !== undefined) {
    throw new Error(`${which} has the member ${JSON.stringify(other)}; the members are ${members.join(", ")}`);
  }
}
