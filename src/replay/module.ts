// Loads the user's code, and finds its stages and hooks. Code comes from what the user names, never from a run.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { type RecordedPin, ReplayError } from "../diff/index.js";
import { VALUE_ENCODING } from "../format/index.js";
import { definitionOf } from "../record/index.js";
import { groupBy, messageOf } from "../util/index.js";

/** The path of a JavaScript or TypeScript file, or what importing it gave, or one of its functions. */
export type UserCode = string | object;

/** Each may be given as an option, or exported by the module under the same name. */
export interface Hooks {
  /** Makes an instance of a recorded class from its data. `undefined` leaves it as data without methods. */
  revive?: (className: string, data: Record<string, unknown>) => unknown;
  /** The `encode` option of the recorded run, if it had one. */
  encode?: (value: object) => unknown;
}

export type ModuleExports = Record<string, unknown>;

/** Call it before runs are read, so that the user hears at once of a mistyped path. */
export function assertModuleExists(code: UserCode): void {
  if (Object(code) === code || statSync(resolve(String(code)), { throwIfNoEntry: false })?.isFile()) return;
  throw new ReplayError("bad-module", `There is no file ${code}. Give the module that exports the pipeline.`);
}

export async function loadExports(code: UserCode): Promise<ModuleExports> {
  if (typeof code === "function") return { default: code };
  if (typeof code === "object" && code !== null) return code as ModuleExports;
  assertModuleExists(code);
  const file = resolve(String(code));
  const { createJiti } = await import("jiti");
  const options = { fsCache: false, interopDefault: false, tsconfigPaths: /\.[cm]?tsx?$/.test(file) };
  try {
    return withCommonJs(await createJiti(file, options).import(file));
  } catch (cause) {
    throw new ReplayError("bad-module", `${code} could not be loaded: ${messageOf(cause)}`, { cause });
  }
}

/** `module.exports` arrives as the module itself or as its default export, and may have a `default` of its own. */
function withCommonJs(loaded: unknown): ModuleExports {
  if (typeof loaded === "function") return { ...loaded, default: loaded };
  const exports: ModuleExports = Object(loaded);
  const inner: ModuleExports = Object(exports.default);
  return typeof inner.default === "function" ? { ...exports, ...inner } : exports;
}

export function hooksOf(exports: ModuleExports, options: Hooks): Hooks {
  const exported = <Name extends keyof Hooks>(name: Name): Hooks[Name] =>
    name in exports && typeof exports[name] === "function" && !definitionOf(exports[name])
      ? (exports[name] as Hooks[Name])
      : undefined;
  return { revive: options.revive ?? exported("revive"), encode: options.encode ?? exported("encode") };
}

/** A Next.js route exports its handlers by method. Hono, Bun and Deno export an object with `fetch`. */
export function handlerIn(exports: ModuleExports, method: string): unknown {
  const app = Object(exports.default);
  if (typeof app === "function") return app;
  return exports[method] ?? (typeof app.fetch === "function" ? app.fetch.bind(app) : undefined);
}

export interface ExportedStage {
  name: string;
  pin: RecordedPin;
  call(args: unknown[]): unknown;
}

/** Keyed by stage name, whatever the export is called. Exported lists and objects are searched one level deep. */
export function exportedStages(exports: ModuleExports): Map<string, ExportedStage[]> {
  const holders = [exports, ...Object.values(exports)].filter(
    (holder) => Object(holder) === holder && !ArrayBuffer.isView(holder),
  );
  const found = (holders as object[]).flatMap((holder) =>
    membersOf(holder, holder === exports).flatMap((member): ExportedStage[] => {
      const definition = definitionOf(member);
      if (definition === undefined) return [];
      const pin = { ...definition.pin, config: definition.config, encoding: VALUE_ENCODING };
      return [{ name: definition.name, pin, call: (args) => Reflect.apply(member as () => unknown, holder, args) }];
    }),
  );
  return groupBy(found, ({ name }) => name);
}

/** Runs getters only on a module, whose exports may be getters. */
function membersOf(holder: object, isModule: boolean): unknown[] {
  if (holder instanceof Map || holder instanceof Set) return [...holder.values()];
  if (isModule || Reflect.get(holder, Symbol.toStringTag) === "Module") return Object.values(holder);
  return Object.values(Object.getOwnPropertyDescriptors(holder)).map(({ value }) => value);
}
