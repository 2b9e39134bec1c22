// Unfinished and temporary files hold users' data, so they are removed when the process ends.
import { rmSync } from "node:fs";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const drafts = new Set<string>();

/** Removes `file`, which may be a folder, if the process exits or is interrupted before the returned function is called. */
export function removeOnExit(file: string): () => void {
  if (drafts.size === 0) {
    process.on("exit", removeAll);
    // Prepended, so that `interrupted` counts an application's `once` listener before Node removes it.
    for (const signal of SIGNALS) process.prependListener(signal, interrupted);
  }
  drafts.add(file);
  return () => {
    drafts.delete(file);
    if (drafts.size === 0) stopListening();
  };
}

function interrupted(signal: NodeJS.Signals): void {
  // An application that handles the signal decides for itself whether to end.
  if (process.listenerCount(signal) > 1) return;
  removeAll();
  stopListening();
  process.kill(process.pid, signal);
}

function removeAll(): void {
  for (const file of drafts) rmSync(file, { recursive: true, force: true, maxRetries: 3 });
}

function stopListening(): void {
  process.off("exit", removeAll);
  for (const signal of SIGNALS) process.off(signal, interrupted);
}
