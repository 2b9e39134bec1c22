// `node --import stagewire/register`: records the requests of every server in the process.
import { existsSync, writeSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isDisabled, run, STAND_BY, type StandBy } from "../../record/index.js";
import { codeOf, messageOf, processWide } from "../../util/index.js";
import { configFile, recordingOf } from "./config.js";
import { recordRequests } from "./requests.js";
import { hookServers } from "./servers.js";

/** For `--import`, where the config file may use `await`. */
export async function register(): Promise<void> {
  const begun = begin();
  try {
    begun?.finish(begun.file ? await import(pathToFileURL(begun.file).href) : undefined);
  } catch (error) {
    stop(begun?.file, error);
  }
}

/** For `--require`, which waits for no promise. */
export function registerSync(): void {
  const begun = begin();
  try {
    const { createRequire } = process.getBuiltinModule("node:module");
    begun?.finish(begun.file ? createRequire(begun.file)(begun.file) : undefined);
  } catch (error) {
    stop(begun?.file, error);
  }
}

/** Installs the hooks, which must come before anything that the config file imports. Only the first call does. */
function begin(): { file: string | undefined; finish(loaded: { default?: unknown } | undefined): void } | undefined {
  const state = processWide("register", () => ({ hasBegun: false }));
  if (state.hasBegun || isDisabled()) return undefined;
  state.hasBegun = true;
  const file = configFile();
  if (file && !existsSync(file)) stop(file, "There is no such file. Correct STAGEWIRE_CONFIG, or unset it.");
  const standBy: StandBy = Reflect.get(run, STAND_BY);
  standBy.start();
  return {
    file,
    finish(loaded) {
      const isModule = Reflect.get(Object(loaded), Symbol.toStringTag) === "Module" || "__esModule" in Object(loaded);
      const recording = recordingOf(file ? (isModule ? loaded?.default : loaded) : {}, standBy);
      const onEvent = recordRequests(recording);
      let hasAnnounced = false;
      hookServers((server, event, args, deliver) => {
        // Said only by a process that serves, and not by npm or another that has merely inherited the flag.
        if (event === "listening" && !hasAnnounced && "timeout" in server) {
          hasAnnounced = true;
          if (!isLaterWorker()) say(`stagewire: recording requests to ${recording.store}`);
        }
        return onEvent(server, event, args, deliver);
      });
    },
  };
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

function stop(file: string | undefined, error: unknown): never {
  const problem =
    codeOf(error) === "ERR_REQUIRE_ASYNC_MODULE"
      ? "It uses await, which --require cannot wait for. Use --import stagewire/register."
      : messageOf(error);
  say(`stagewire: ${file ?? "STAGEWIRE_DIR"}: ${problem}`);
  process.exit(2);
}
