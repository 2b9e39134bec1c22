// Child processes.
import type { ChildProcess } from "node:child_process";
import { type Crossing, guarded } from "../http/owner.js";
import { currentOwner, wrap } from "../http/transports/hooks.js";
import { observe } from "./observe.js";
import { channels, isRecorded, withPipes } from "./peers.js";
import { noteRead, noteWrite } from "./users.js";

const ANSWERS = new Set<unknown>(["message", "exit", "close"]);

export function watchChildren(): void {
  const { ChildProcess } = process.getBuiltinModule("node:child_process");
  wrap(ChildProcess.prototype, "spawn", (spawn, child, args) => {
    const result = spawn.apply(child, args);
    guarded(currentOwner(), () => use(child, noteWrite));
    return result;
  });
  observe(ChildProcess.prototype, "kill", (child) => use(child, noteWrite));
  observe(ChildProcess.prototype, "emit", (child, [event]) => {
    if (ANSWERS.has(event)) use(child, noteRead);
  });
  const running: unknown[] = Reflect.get(process, "_getActiveHandles")?.call(process) ?? [];
  for (const handle of running) if (handle instanceof ChildProcess) use(handle, () => {});
  watchSyncChildren();
}

function use(child: ChildProcess, note: (crossing: Crossing) => void): void {
  if (!isRecorded(child)) note(channels().crossings.get(child) ?? follow(child));
}

function follow(child: ChildProcess): Crossing {
  const crossing = crossingOf(child.spawnfile, child.spawnargs);
  for (const channel of withPipes(child)) channels().crossings.set(channel, crossing);
  observe(child, "send", () => use(child, noteWrite));
  return crossing;
}

/** `execSync` and its kin end in one native function. Wrapping them instead would miss callers that already hold them. */
function watchSyncChildren(): void {
  const binding = syncSpawnBinding();
  if (binding) {
    observe(binding, "spawn", (_, [options]) => noteWrite(crossingOf(Object(options).file, Object(options).args)));
    return;
  }
  const exported = process.getBuiltinModule("node:child_process");
  observe(exported, "execSync", (_, [command]) => noteWrite(crossingOf("sh", ["sh", "-c", String(command)])));
  for (const name of ["spawnSync", "execFileSync"])
    observe(exported, name, (_, [file]) => noteWrite(crossingOf(String(file))));
  process.getBuiltinModule("node:module").syncBuiltinESMExports();
}

/** Absent under Node's permission model. */
export function syncSpawnBinding(): object | undefined {
  // `--pending-deprecation` would warn the application of a call that it did not make.
  const silenced = !Object.hasOwn(process, "noDeprecation") && Reflect.set(process, "noDeprecation", true);
  try {
    return Reflect.get(process, "binding")("spawn_sync");
  } catch {
    return undefined;
  } finally {
    if (silenced) Reflect.deleteProperty(process, "noDeprecation");
  }
}

/** Names only the program, or a shell's first one. Its arguments may hold secrets and users' data. */
function crossingOf(file = "unknown", args: readonly string[] = []): Crossing {
  const isShell = /(^|[\\/])((ba|da|z)?sh|cmd(\.exe)?)$/i.test(file) && /^[-/]c$/.test(args.at(-2) ?? "");
  const command = isShell ? /^\s*["']?([\w./\\:+-]+)["']?(\s|$)/.exec(args.at(-1) ?? "")?.[1] : undefined;
  return { kind: "process", peer: (command ?? file).replace(/^.*[\\/]/, "") };
}
