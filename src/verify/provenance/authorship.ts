// Checks who made a run: an Ed25519 signature over its head, by a key that a trust file lists.

import { hexToBytes } from "@noble/hashes/utils.js";
import {
  base64Of,
  closedObject,
  describeMisfit,
  digestBytes,
  digestForm,
  matching,
  optional,
  SIGNATURE_FORMAT,
  text,
} from "../../format/index.js";
import type { SideFile } from "../../read/index.js";
import { fromBase64, toUtf8 } from "../../util/index.js";
import { fail, notRun, pass, type Row } from "../report.js";
import { verifyEd25519 } from "./ed25519.js";
import type { Roots } from "./roots.js";
import { formatInstant, parseInstant } from "./time.js";
import { type TrustedKey, trustedKeys } from "./trust.js";

export const AUTHORSHIP = "authorship";

const SIGNATURE = closedObject({
  format: text,
  alg: text,
  chain_head: digestForm,
  public_key: matching("64 lowercase hex digits", /^[0-9a-f]{64}$/),
  key_id: digestForm,
  signature: base64Of("64 bytes", (bytes) => bytes === 64),
  signer: optional(text),
});

type Signature = Record<"chain_head" | "public_key" | "key_id" | "signature", string>;

interface SignedRun {
  head: string;
  /** The latest time that the records claim. NaN if unknown. */
  stated: number;
  /** The time by which a trusted anchor shows the head to have existed. Infinity with none. */
  existedBy: number;
}

export async function checkSignature(file: SideFile, run: SignedRun, roots: Roots): Promise<Row> {
  const { path } = file;
  if ("problem" in file && file.unreadable) return notRun(AUTHORSHIP, "unreadable", file.problem, path);
  if ("problem" in file) return fail(AUTHORSHIP, "signature-malformed", file.problem, path);
  const { format, alg } = file.content;
  if (format !== SIGNATURE_FORMAT || (typeof alg === "string" && alg !== "ed25519")) {
    const unknown = JSON.stringify(format === SIGNATURE_FORMAT ? alg : format);
    return notRun(AUTHORSHIP, "signature-unsupported", `this verifier does not know ${unknown}`, path);
  }
  const misfit = SIGNATURE(file.content, new Set());
  if (misfit) return fail(AUTHORSHIP, "signature-malformed", describeMisfit(misfit), path);
  const signature = file.content as Signature;
  return {
    ...((await signatureProblem(signature, run.head)) ?? judgeKey(signature.key_id, run, roots)),
    subject: path,
  };
}

async function signatureProblem(
  { chain_head, public_key, key_id, signature }: Signature,
  head: string,
): Promise<Row | undefined> {
  if (chain_head !== head) return fail(AUTHORSHIP, "signature-other-head", `it signs ${chain_head}, not this head`);
  const key = hexToBytes(public_key);
  if (digestBytes(key) !== key_id) return fail(AUTHORSHIP, "signature-invalid", "its key_id is not that of its key");
  const valid = await verifyEd25519(key, toUtf8(`${SIGNATURE_FORMAT}:${head}`), fromBase64(signature));
  if (valid === undefined) return notRun(AUTHORSHIP, "signature-unsupported", "this browser cannot check Ed25519");
  return valid ? undefined : fail(AUTHORSHIP, "signature-invalid", `key ${key_id} did not sign this head`);
}

function judgeKey(id: string, run: SignedRun, roots: Roots): Row {
  const listed = trustedKeys(roots.trust).filter((key) => key.key_id === id);
  // If trust files disagree about a key, the strictest entry counts: compromised, then time-limited, then unlimited.
  const strictest = [
    listed.filter((key) => key.compromised),
    listed.filter((key) => key.valid_from ?? key.valid_until),
    listed,
  ].find((keys) => keys.length > 0);
  const rows = strictest?.map((key) => judgeWindow(key, run)) ?? [];
  const unlisted = `the signature is valid, but no trust file (--trust) lists its key ${id}`;
  return rows.find(({ result }) => result === "PASS") ?? rows[0] ?? notRun(AUTHORSHIP, "key-untrusted", unlisted);
}

function judgeWindow(key: TrustedKey, { stated, existedBy }: SignedRun): Row {
  const signed = `signed by ${JSON.stringify(key.label)} (key ${key.key_id})`;
  if (key.valid_from === undefined && key.valid_until === undefined) return pass(AUTHORSHIP, signed);
  const from = key.valid_from === undefined ? -Infinity : parseInstant(key.valid_from);
  const until = key.valid_until === undefined ? Infinity : parseInstant(key.valid_until);
  const ends = [key.valid_from && `from ${key.valid_from}`, key.valid_until && `until ${key.valid_until}`];
  const window = `the key's window (${ends.filter(Boolean).join(" ")})`;
  if (!(from <= stated && stated <= until)) {
    const when = Number.isNaN(stated) ? "no stated time puts it in" : `its time ${formatInstant(stated)} is outside`;
    return key.compromised
      ? notRun(AUTHORSHIP, "key-compromised", `${signed}, which is compromised, and ${when} ${window}`)
      : notRun(AUTHORSHIP, "key-outside-window", `${signed}, but ${when} ${window}`);
  }
  if (existedBy < Infinity && from <= existedBy && existedBy <= until) {
    return pass(AUTHORSHIP, `${signed}; an anchor shows that it existed by ${formatInstant(existedBy)}, in ${window}`);
  }
  return key.compromised
    ? notRun(AUTHORSHIP, "key-compromised", `${signed}, which is compromised; no anchor puts the run in ${window}`)
    : pass(AUTHORSHIP, `${signed}, in ${window} by the operator's own clock; no anchor confirms that`);
}
