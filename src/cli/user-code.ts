// For the commands that run the user's module in the command's own process.

import { cutText } from "../redact/index.js";
import { messageOf } from "../util/index.js";
import { UsageError } from "./command.js";
import { printNotice } from "./terminal.js";

export function moduleFrom({ module }: { module?: string }): string {
  if (module) return module;
  throw new UsageError("Name the pipeline's code with --module FILE. Code is never taken from a run.");
}

/**
 * While `work` runs, stdout is redirected to stderr, and an early exit of the process gives exit code 2. Afterwards the
 * process exits as soon as the command has printed, even if the module has left servers or timers running. An uncaught
 * error ends the process too, unless `survives` takes it.
 */
export async function hostingUserCode<T>(work: () => Promise<T>, survives?: (error: unknown) => boolean): Promise<T> {
  const { stdout, stderr } = process;
  const { write } = stdout;
  let cause = "it called process.exit, or waits for something that never comes";
  const onUncaught = (error: unknown): void => {
    if (survives?.(error)) return;
    cause = `nothing caught its error "${cutText(messageOf(error))}"`;
    process.exit();
  };
  const onExit = (): void => {
    printNotice(`The module ended the process before the check was over: ${cause}.`);
    process.exitCode = 2;
  };
  stdout.write = stderr.write.bind(stderr);
  process.on("uncaughtException", onUncaught).once("exit", onExit);
  try {
    return await work();
  } finally {
    process.off("uncaughtException", onUncaught).off("exit", onExit);
    // The module's work may fail before the exit, which must not replace the verdict's exit code.
    process.on("uncaughtException", (error) =>
      printNotice(`After the check, nothing caught the error "${cutText(messageOf(error))}".`),
    );
    stdout.write = write;
    setImmediate(() => {
      stdout.write("", () => process.exit());
      stdout.write = stderr.write.bind(stderr);
    });
  }
}
