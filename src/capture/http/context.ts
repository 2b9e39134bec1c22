import { AsyncLocalStorage } from "node:async_hooks";
import { processWide } from "../../util/index.js";
import type { Owner } from "./contract.js";

interface Context {
  owners: AsyncLocalStorage<Owner | undefined>;
  /** One for each open run. An exchange whose owner cannot be known is declared to them all. */
  witnesses: Set<(method: string, origin: string) => void>;
}

let cached: Context | undefined;

export function context(): Context {
  cached ??= processWide<Context>("context", () => ({ owners: new AsyncLocalStorage(), witnesses: new Set() }));
  return cached;
}
