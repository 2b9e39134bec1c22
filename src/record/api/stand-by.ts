// What `stagewire/register` needs of the recorder before any run. It finds this on `run`, and so loads no second copy.
import { dirname } from "node:path";
import { adoptDriver, context, startCapture } from "../../capture/index.js";
import { checkKeys } from "./checks.js";
import { setConfigured } from "./configured.js";
import { closeAllNow } from "./drain.js";
import type { RunOptions } from "./options.js";
import { RUN_OPTIONS, settingsOf } from "./settings.js";

export const standBy = {
  /** Installs the hooks now, before the application loads, and closes every open run when the process exits. */
  start(): void {
    // Capture rests while no run is open, and a request may open one at any time.
    context().witnesses.add(() => {});
    startCapture();
    process.on("exit", () => closeAllNow("the process ended"));
  },
  adoptDriver,
  setConfigured,
  /** Throws what `run` would throw for these options. */
  check(options: RunOptions, what: string, moreKeys: string[]): { store: string; closeTimeout: number } {
    checkKeys(what, options, [...moreKeys, ...RUN_OPTIONS.filter((key) => key !== "id" && key !== "input")]);
    const { dir, closeTimeout } = settingsOf(options);
    return { store: dirname(dir), closeTimeout };
  },
};

export type StandBy = typeof standBy;
