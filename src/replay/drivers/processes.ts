// A child process or a worker has a network of its own. Once the module has loaded, none may start or be given work.
//
// Private parts of Node that are used:
//   ChildProcess#spawn    Every way to start a child ends here, or in the binding `spawn_sync`.
//   Socket#_writeGeneric  Catches a write to the stdin of a child that Node no longer lists, since it was unref'd.
import childProcess, { ChildProcess } from "node:child_process";
import { Socket } from "node:net";
import { basename } from "node:path";
import workerThreads from "node:worker_threads";
import { isTracersWorker, syncSpawnBinding } from "../../capture/index.js";
import type { Patches } from "../network/patches.js";
import type { ReplayServer } from "../network/server.js";
import { answerChildren, isLoading, noteStarted, runningChildren } from "./children.js";

export function guardProcesses(patches: Patches, server: ReplayServer): void {
  const afterLoading = (): boolean => !isLoading();
  // A test runner or a compiler may be talking to a child of its own meanwhile.
  const inPipeline = (): boolean => server.inPipeline;
  function refuse(target: object, name: string, when: () => boolean, describe: (first: unknown) => string): void {
    patches.replace(target, name, (original) => {
      return function (this: unknown, ...args) {
        if (when()) throw server.refuse(describe(args[0]));
        return original.apply(this, args);
      };
    });
  }
  function guardSend(child: ChildProcess, when: () => boolean): void {
    if (Object.hasOwn(child, "send")) refuse(child, "send", when, () => "a message to a child process");
  }

  // Only the program is named. Its arguments may hold secrets.
  const newChild = (options: unknown): string => `a new child process (${basename(String(Object(options).file))})`;
  refuse(ChildProcess.prototype, "spawn", afterLoading, newChild);
  const binding = syncSpawnBinding();
  if (binding) refuse(binding, "spawn", afterLoading, newChild);
  else
    for (const name of ["execSync", "execFileSync", "spawnSync"])
      refuse(childProcess, name, afterLoading, () => "a new child process");
  refuse(ChildProcess.prototype, "kill", inPipeline, () => "a signal to a child process");
  refuse(workerThreads.Worker.prototype, "postMessage", inPipeline, () => "a message to a worker");
  for (const child of runningChildren()) guardSend(child, inPipeline);
  patches.replace(ChildProcess.prototype, "spawn", (spawn) => {
    return function (this: ChildProcess, ...args) {
      const result = spawn.apply(this, args);
      guardSend(this, () => true);
      return result;
    };
  });
  guardChildInput(patches, server);
  guardNewWorkers(patches, server);
  answerChildren(patches, (what) => server.refuse(what));
}

function guardChildInput(patches: Patches, server: ReplayServer): void {
  patches.replace(Socket.prototype, "_writeGeneric", (write) => {
    return function (this: Socket & { server?: unknown; _isStdio?: boolean }, many, data, encoding, done) {
      const isChildInput = !this.readable && !this.remoteAddress && !this.server && !this._isStdio;
      if (!isChildInput || server.owns(this) || !server.inPipeline) return write.call(this, many, data, encoding, done);
      // Failing the write would close the pipe, and so end a child that the application still needs.
      done();
      throw server.refuse("a write to a child process");
    };
  });
}

function guardNewWorkers(patches: Patches, server: ReplayServer): void {
  const { Worker } = workerThreads;
  let isActive = true;
  const guarded = new Proxy(Worker, {
    construct(target, args, newTarget) {
      // The tracer then does without it, and that is no finding.
      if (isActive && isTracersWorker(String(args[0]))) throw new Error("A replay starts no worker.");
      if (isActive && !isLoading()) throw server.refuse("a new worker");
      noteStarted("a worker thread");
      return Reflect.construct(target, args, newTarget);
    },
  });
  Reflect.set(workerThreads, "Worker", guarded);
  patches.onUndo(() => {
    isActive = false;
    Reflect.set(workerThreads, "Worker", Worker);
  });
}
