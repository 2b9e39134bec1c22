import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

interface Props {
  summary: ComponentChildren;
  /** At first. */
  open?: boolean;
  children: ComponentChildren;
}

/** A `details` whose content is built only while it is open. */
export function Fold({ summary, open = false, children }: Props): VNode {
  const [isOpen, setOpen] = useState(open);
  return (
    <details class="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && <div class="inside">{children}</div>}
    </details>
  );
}
