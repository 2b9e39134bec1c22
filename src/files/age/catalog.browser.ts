import type { Directory } from "../reader.js";

/** A browser reads no catalog. */
export function withEncryptedCatalog(store: Directory): Directory {
  return store;
}
