// Finds the config file of `stagewire/register`, and checks what it exports.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { PUSHES_NO_KEYS } from "../../format/index.js";
import { ANY_STAGE, RecordError, type StandBy } from "../../record/index.js";
import { type AnyRequest, checkOptions, type RequestOptions } from "../server/request.js";
import type { Recording } from "./lazy-request.js";

/**
 * The default export of `stagewire.config.mjs`: the options of the server helpers. `policy` is `fail-open` by default.
 * A run that the code starts takes its `encrypt`, `secrets`, `drivers`, `encode` and withholding of the input from here
 * too. Unless it names another `dir`, it also takes `dir`, `durable`, `sign` and `push`.
 *
 * The file may also end in `.js` or `.cjs`, or in `.ts` where Node runs TypeScript. It may use `await`, but not under
 * `--require`.
 */
export type Config = RequestOptions<AnyRequest>;

/** In the order in which they are sought. One that Node cannot load stops the process, since it may ask for encryption. */
const CONFIG_FILES = ["mjs", "js", "cjs", "mts", "ts", "cts", "json"].map((ending) => `stagewire.config.${ending}`);

/** The path in a variable, which is made absolute there too, for a child process that starts in another folder. */
export function pathFromEnv(name: "STAGEWIRE_CONFIG" | "STAGEWIRE_DIR"): string | undefined {
  const path = process.env[name]?.trim();
  // An address is left for the check of `dir` to refuse.
  if (!path || path.includes("://")) return path || undefined;
  process.env[name] = resolve(path);
  return process.env[name];
}

export function configFile(): string | undefined {
  return pathFromEnv("STAGEWIRE_CONFIG") ?? CONFIG_FILES.map((name) => resolve(name)).find(existsSync);
}

export function recordingOf(config: unknown, { check }: StandBy): Recording & { store: string } {
  if (typeof config !== "object" || config === null || Array.isArray(config) || config instanceof Promise)
    throw new RecordError(
      "bad-argument",
      'It must export an object of options, as in `export default { dir: "runs" }`.',
    );
  checkOptions("The config", config);
  const { when, tags, policy = "fail-open", ...options } = config as Config;
  const given = { ...options, policy, tags: typeof tags === "function" ? undefined : tags };
  const dir = pathFromEnv("STAGEWIRE_DIR") ?? options.dir;
  const { store, closeTimeout } = check({ ...given, dir }, "The config", ["when"]);
  if (options.encrypt && options.push && Reflect.get(options.push, PUSHES_NO_KEYS))
    throw new RecordError(
      "bad-argument",
      'With encrypt, push must say where the keys go, as in: pushTo("s3://evidence", { keys: "s3://evidence-keys" }).',
    );
  const anyStage = { [ANY_STAGE]: true };
  // The store is fixed now, since a server may change its working directory.
  return { options: { ...given, ...anyStage, when, tags, dir: store }, closeTimeout, store };
}
