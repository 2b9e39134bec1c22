// What the config file of `stagewire/register` means for the runs that the code starts by itself, such as a job's.
import { resolve } from "node:path";
import { processWide } from "../../util/index.js";
import type { RunOptions } from "./options.js";

type Options = RunOptions<unknown>;

const configured = (): { options?: Options } => processWide("configured", () => ({}));

/** `options.dir` is the store's absolute path. */
export function setConfigured(options: Options): void {
  configured().options = options;
}

/** Fills in what `own` leaves unset. What protects data holds for every run, and the rest for those in the config's store. */
export function withConfigured(own: Options): Options {
  const config = configured().options;
  if (config === undefined || typeof own !== "object" || own === null) return own;
  const { dir, encrypt, drivers, encode, durable, sign, push } = config;
  const isInStore = own.dir === undefined || (typeof own.dir === "string" && resolve(own.dir) === dir);
  const options: Options = { ...own };
  for (const [name, value] of Object.entries({
    encrypt,
    drivers,
    encode,
    ...(isInStore && { dir, durable, sign, push }),
  }))
    if (Reflect.get(own, name) === undefined) Reflect.set(options, name, value);
  if (encrypt && !own.encrypt) options.packed = true;
  // Secrets that are no list are left for the check to refuse.
  if (config.secrets && Array.isArray(own.secrets ?? []))
    options.secrets = [...new Set([...config.secrets, ...(own.secrets ?? [])])];
  if (typeof config.inputLabel === "object" && config.inputLabel.withhold) {
    const label = typeof own.inputLabel === "string" ? { trust: own.inputLabel } : own.inputLabel;
    options.inputLabel = { ...label, withhold: label?.withhold ?? true };
  }
  return options;
}
