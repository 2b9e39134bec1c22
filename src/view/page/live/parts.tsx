// Small components that the viewer's screens share.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { visible } from "../../model/wording.js";
import type { Loaded } from "../hooks.js";
import { Notice } from "../marks.js";
import { linkToView } from "./address.js";

/** Takes the focus when it appears, so that the keyboard starts at the top of each screen. */
export function Heading({ children }: { children: ComponentChildren }): VNode {
  const top = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (location.hash.includes("stage=")) return;
    top.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return (
    <div ref={top} class="heading" tabIndex={-1}>
      {children}
    </div>
  );
}

export function Pending({ of: { value, error } }: { of: Loaded<unknown> }): VNode {
  return (
    <div role="status">
      {error !== undefined && <Notice tone="fail">{visible(error)}</Notice>}
      {error === undefined && value === undefined && <p class="quiet">Reading the store…</p>}
    </div>
  );
}

export function TagLinks({ tags }: { tags: Record<string, string> }): VNode[] {
  return Object.entries(tags).map(([name, value]) => (
    <a key={name} class="tag" href={linkToView({ view: "conversation", tag: `${name}=${value}` })}>
      {visible(`${name}: ${value}`)}
    </a>
  ));
}
