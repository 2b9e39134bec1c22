import { createContext, type VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { grouped, messageOf } from "../../util/index.js";

export interface Loaded<T> {
  value?: T;
  error?: string;
}

/** Calls `load` whenever `keys` change, and is empty until it settles. The signal aborts a load that is outdated. */
export function useLoaded<T>(load: (signal: AbortSignal) => Promise<T>, keys: unknown[]): Loaded<T> {
  const [state, setState] = useState<Loaded<T> & { keys?: unknown[] }>({});
  useLayoutEffect(() => {
    const wanted = new AbortController();
    load(wanted.signal).then(
      (value) => wanted.signal.aborted || setState({ value, keys }),
      (error) => wanted.signal.aborted || setState({ error: messageOf(error), keys }),
    );
    return () => wanted.abort();
  }, keys);
  return state.keys?.every((key, at) => key === keys[at]) ? state : {};
}

/** Listens on the window while the component is mounted. */
export function useEvent<Type extends keyof WindowEventMap>(
  type: Type,
  listener: (event: WindowEventMap[Type]) => void,
): void {
  useLayoutEffect(() => {
    addEventListener(type, listener);
    return () => removeEventListener(type, listener);
  });
}

/** True while the browser lays the page out for paper, where nothing can be unfolded. */
export const Printing = createContext(false);

/** Scrolls to `element`, and again whenever content that loads late moves it, until the user acts or `stop` is called. */
export function keepInView(element: Element, block: ScrollLogicalPosition): () => void {
  const observer = new ResizeObserver(() => element.scrollIntoView({ block }));
  const listening = new AbortController();
  function stop(): void {
    observer.disconnect();
    listening.abort();
  }
  for (const type of ["wheel", "keydown", "pointerdown", "beforeprint"])
    addEventListener(type, stop, { capture: true, passive: true, signal: listening.signal });
  element.scrollIntoView({ block });
  observer.observe(document.body);
  return stop;
}

/**
 * How many of `total` to show, and the button that shows more, which hands the focus to the first new item. When
 * printing, all are shown.
 */
export function useLimit(total: number, page: number, label = "Show more"): [limit: number, more: VNode | undefined] {
  const [raised, setLimit] = useState(0);
  const limit = Math.max(raised, page);
  const focusNew = useRef<() => void>(undefined);
  useLayoutEffect(() => focusNew.current?.(), [raised]);
  function showMore({ currentTarget: { parentElement } }: { currentTarget: HTMLElement }): void {
    const elements = (): HTMLElement[] => [...(parentElement?.querySelectorAll<HTMLElement>("*") ?? [])];
    const old = new Set(elements());
    focusNew.current = () => {
      const first = elements().find((element) => !old.has(element));
      if (first && first.tabIndex < 0) first.tabIndex = -1;
      first?.focus();
    };
    setLimit(limit * 4);
  }
  if (useContext(Printing) || total <= limit) return [total, undefined];
  return [
    limit,
    <button key="more" type="button" class="more" onClick={showMore}>
      {label} ({grouped(total - limit)} left)
    </button>,
  ];
}

export function usePaged<T>(items: readonly T[], page: number): [shown: T[], more: VNode | undefined] {
  const [limit, more] = useLimit(items.length, page);
  return [items.slice(0, limit), more];
}
