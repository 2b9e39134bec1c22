import { isPortableName } from "../format/index.js";
import { badArgument, RecordError } from "./errors.js";

const MAX_STAGE_NAME = 200;

/** In NFC, so that no two names differ only by Unicode normalisation. */
export function stageName(name: unknown): string {
  if (typeof name !== "string") throw badArgument("A stage's name", "a string", name);
  const problem = problemWith(name);
  if (problem === undefined) return name.normalize("NFC");
  throw new RecordError("bad-name", `The stage name ${JSON.stringify(name.slice(0, 80))} ${problem}. Choose another.`);
}

function problemWith(name: string): string | undefined {
  if (name.trim() === "") return "is blank";
  if (name.length > MAX_STAGE_NAME) return `is longer than ${MAX_STAGE_NAME} characters`;
  if (name.includes("#")) return 'holds "#", which marks a repeated call';
  if (/[\p{Cc}\p{Cs}]/u.test(name)) return "holds a control character or a lone surrogate";
  return name.startsWith("stagewire.") ? 'starts with "stagewire.", which is reserved' : undefined;
}

/** What marks a folder as a run or a pack, and how a packed run's file ends. A store with one would be misread. */
const RESERVED_ID = /^(receipts|(manifest|erased|pack)\.json|open\.jsonl|.*\.tar(\.br)?)$/i;

export function runId(id: unknown): string {
  if (typeof id !== "string") throw badArgument("A run's id", "a string", id);
  if (RESERVED_ID.test(id)) {
    throw new RecordError("bad-name", `The run id ${JSON.stringify(id)} has a meaning in a store. Choose another.`);
  }
  if (isPortableName(id)) return id;
  throw new RecordError(
    "bad-name",
    `The run id ${JSON.stringify(id.slice(0, 80))} is not safe as a folder's name on every system. Use up to 128 ` +
      'letters, digits, ".", "_" and "-", with a letter or digit first, no "." last, and no device name such as CON.',
  );
}

/** The nearest name that is safe as a file name everywhere. */
export function toPortableName(name: string): string {
  if (name.length <= 80 && isPortableName(name)) return name;
  const plain = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^A-Za-z0-9._-]+/g, "-")
    .slice(-80)
    .replace(/^[._-]+|[.-]+$/g, "");
  return isPortableName(plain) ? plain : `item${plain && "-"}${plain}`;
}

/** Hands out names that differ from each other even where letter case is ignored. */
export class UniqueNames {
  readonly #uses = new Map<string, number>();

  take(name: string): string {
    const key = name.toLowerCase();
    const uses = (this.#uses.get(key) ?? 0) + 1;
    this.#uses.set(key, uses);
    return uses === 1 ? name : this.take(`${name}-${uses}`);
  }
}
