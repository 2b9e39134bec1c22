// Where the keys of encrypted runs lie. See docs/formats.md.

/** In the store, unless the user names another place. */
export const KEYS_FOLDER = "_keys";
export const KEY_SUFFIX = ".key";
/** In a store whose keys lie elsewhere, so that they are not taken for lost. */
export const KEYS_NOTE_FILE = "_encrypted.json";

export function keysNote(keys: string): string {
  return `${JSON.stringify({ format: "stagewire-encrypted/1", keys })}\n`;
}
