// `node --import stagewire/register`: records the requests of every server in the process.
import { existsSync, writeSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isDisabled, RecordError, run, STAND_BY, type StandBy } from "../../record/index.js";
import { codeOf, isPlainObject, messageOf, processWide } from "../../util/index.js";
import { configFile, recordingOf } from "./config.js";
import { esDriverFiles } from "./es-drivers.js";
import { recordRequests } from "./requests.js";
import { hookServers, type OnServerEvent } from "./servers.js";

const standBy = (): StandBy => Reflect.get(run, STAND_BY);

/** For `--import`, where the config file may use `await`. */
export async function register(): Promise<void> {
  if (!startOnce()) return;
  await adoptEsDrivers();
  const file = configFile();
  try {
    recordServers(file ? defaultExport(await importFile(existing(file))) : {});
  } catch (error) {
    stop(file, error);
  }
}

const importFile = (file: string): Promise<object> => import(pathToFileURL(file).href);

async function adoptEsDrivers(script?: string): Promise<void> {
  // A driver that does not load is left for the application to find out about.
  for (const driver of esDriverFiles(script)) await importFile(driver).then(standBy().adoptDriver, () => {});
}

/** For a replay of `script`: records each request that it is given as the config file says, but hooks no server. */
export async function recordConfigured(script?: string): Promise<OnServerEvent> {
  await adoptEsDrivers(script);
  const file = configFile();
  try {
    const config = file ? defaultExport(await importFile(existing(file))) : {};
    // A replay signs and pushes nothing, and so needs no key for either.
    const unsigned = isPlainObject(config) ? { ...config, when: undefined, sign: undefined, push: undefined } : config;
    return recordRequests(recordingOf(unsigned, standBy()));
  } catch (cause) {
    throw new RecordError("bad-argument", `${file ?? "STAGEWIRE_DIR"}: ${messageOf(cause)}`, { cause });
  }
}

/** For `--require`, which waits for no promise. */
export function registerSync(): void {
  if (!startOnce()) return;
  const load = (file: string): object => process.getBuiltinModule("node:module").createRequire(file)(file);
  for (const driver of esDriverFiles()) {
    try {
      standBy().adoptDriver(load(driver));
    } catch {
      // As above.
    }
  }
  const file = configFile();
  try {
    recordServers(file ? defaultExport(load(existing(file))) : {});
  } catch (error) {
    stop(file, error);
  }
}

/** Installs the hooks, which must come before anything that the config file imports. False if there is nothing to do. */
function startOnce(): boolean {
  const state = processWide("register", () => ({ hasStarted: false }));
  if (state.hasStarted || isDisabled()) return false;
  state.hasStarted = true;
  standBy().start();
  return true;
}

function existing(file: string): string {
  if (existsSync(file)) return file;
  throw new Error("There is no such file. Correct STAGEWIRE_CONFIG, or unset it.");
}

/** `require` gives a CommonJS file's exports as they are. */
function defaultExport(loaded: unknown): unknown {
  const exports = Object(loaded);
  return exports[Symbol.toStringTag] === "Module" || exports.__esModule ? exports.default : loaded;
}

function recordServers(config: unknown): void {
  const recording = recordingOf(config, standBy());
  standBy().setConfigured({ ...recording.options, tags: undefined });
  const onEvent = recordRequests(recording);
  let hasAnnounced = false;
  hookServers((server, event, args, deliver) => {
    // Said only by a process that serves HTTP, and not by npm or another that has merely inherited the flag.
    if (event === "listening" && !hasAnnounced && "timeout" in server) {
      hasAnnounced = true;
      if (!isLaterWorker()) say(`stagewire: recording requests to ${recording.store}`);
    }
    return onEvent(server, event, args, deliver);
  });
}

/** One line is enough for a whole cluster. */
function isLaterWorker(): boolean {
  const worker: { id: number } | undefined = Reflect.get(process.getBuiltinModule("node:cluster"), "worker");
  return (worker?.id ?? 1) > 1;
}

function say(line: string): void {
  try {
    writeSync(2, `${line}\n`);
  } catch {
    // A service may run with stderr closed.
  }
}

const NOT_JAVASCRIPT = "Node cannot load this kind of file here. Write it in JavaScript, as stagewire.config.mjs.";
/** By the code of Node's error. */
const LOAD_PROBLEMS: Record<string, string> = {
  ERR_REQUIRE_ASYNC_MODULE: "It uses await, which --require cannot wait for. Use --import stagewire/register.",
  ERR_UNKNOWN_FILE_EXTENSION: NOT_JAVASCRIPT,
  ERR_IMPORT_ATTRIBUTE_MISSING: NOT_JAVASCRIPT,
  ERR_IMPORT_ASSERTION_TYPE_MISSING: NOT_JAVASCRIPT,
};

function stop(file: string | undefined, error: unknown): never {
  const problem = LOAD_PROBLEMS[codeOf(error) ?? ""] ?? messageOf(error);
  say(`stagewire: ${file ?? "STAGEWIRE_DIR"}: ${problem}`);
  if (!(error instanceof SyntaxError)) process.exit(2);
  // Only Node knows the line, and prints it only for an error that nobody catches.
  process.on("exit", () => {
    process.exitCode = 2;
  });
  throw error;
}
