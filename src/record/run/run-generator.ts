// A generator's body runs only as it is pulled, which is after `run` has resolved.

import { context } from "../../capture/index.js";
import type { RunScope } from "../api/scope.js";
import { observeIterator } from "../streams/iterator.js";
import { isPatched, Patcher } from "../streams/patcher.js";
import { IGNORING } from "../streams/watcher.js";
import { types } from "../value/kinds.js";
import type { OpenCall } from "./open-calls.js";

/** If the run's function gave a generator, runs each of its steps in the run, and keeps the run open until its end. */
export function followGenerator(scope: RunScope, value: unknown): void {
  // A generator that a stage returned is watched by that stage already.
  if (!types.isGeneratorObject(value) || isPatched(value)) return;
  const { run } = scope;
  const patcher = new Patcher();
  const end = (): void => {
    patcher.restore();
    run.calls.end(open);
  };
  const open: OpenCall = {
    isIdle: false,
    abandon(reason) {
      run.addGap("never-ended", `the run's function is a generator, and ${reason} while it was still open`);
      end();
    },
  };
  run.calls.begin(open);
  try {
    observeIterator(value, {
      ...IGNORING,
      patcher,
      within: (fn) => context().owners.run(scope, fn),
      end,
      fail(error) {
        run.thrown = { error };
        end();
      },
    });
  } catch {
    run.fault("the run's function gave a frozen generator, whose steps cannot be followed");
    end();
  }
}
