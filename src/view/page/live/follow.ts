import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../util/index.js";
import type { Queries } from "../../server/queries.js";
import type { Loaded } from "../hooks.js";
import { ask, type QueryAnswer } from "./address.js";

const LEAST_PAUSE = 1500;
/** Waits this many times as long as the answer took, so that a large store is not kept busy. */
const PAUSE_FACTOR = 4;

/** Asks again and again while the tab is visible. After an error, the last answer stays beside it. */
export function useFollowed<Name extends keyof Queries>(name: Name): Loaded<QueryAnswer<Name>> {
  const [state, setState] = useState<Loaded<QueryAnswer<Name>>>({});
  useEffect(() => {
    const wanted = new AbortController();
    const { signal } = wanted;
    async function follow(): Promise<void> {
      for (let isFirst = true; !signal.aborted; isFirst = false) {
        const began = performance.now();
        if (isFirst || !document.hidden) {
          await ask(name, {}, signal).then(
            (value) => setState({ value }),
            (error) => signal.aborted || setState(({ value }) => ({ value, error: messageOf(error) })),
          );
        }
        const pause = Math.max(LEAST_PAUSE, PAUSE_FACTOR * (performance.now() - began));
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    }
    void follow();
    return () => wanted.abort();
  }, [name]);
  return state;
}
