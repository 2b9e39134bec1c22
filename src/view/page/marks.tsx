// Small components that the whole page uses. Each says in words whatever it shows by colour.
import type { ComponentChildren, VNode } from "preact";
import { useErrorBoundary, useState } from "preact/hooks";
import type { Trust } from "../../format/index.js";
import { messageOf } from "../../util/index.js";
import type { Result } from "../../verify/index.js";
import { sentence, visible } from "../model/wording.js";

export type Tone = "pass" | "caution" | "fail" | "none";

const ICONS: Record<Tone, string> = {
  pass: "M3.5 8.5l3 3 6-7",
  caution: "M8 3.5v5.5M8 12.3v.2",
  fail: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  none: "M4 8h8",
};

export function Icon({ tone }: { tone: Tone }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[tone]} />
    </svg>
  );
}

export function Mark({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <span class={`mark ${tone}`}>
      <Icon tone={tone} />
      {children}
    </span>
  );
}

const TONES: Record<Result, Tone> = { PASS: "pass", FAIL: "fail", "NOT-RUN": "none" };

export function ResultMark({ result }: { result: Result }): VNode {
  return <Mark tone={TONES[result]}>{result.replace("-", " ")}</Mark>;
}

const ORIGINS: Record<Trust, string> = {
  "externally-sourced": "from outside",
  "model-generated": "written by a model",
  "operator-authored": "written by the operator",
};

export function TrustLabel({ trust }: { trust: Trust }): VNode {
  return (
    <span class="origin" title={visible(trust)}>
      {Object.hasOwn(ORIGINS, trust) ? ORIGINS[trust] : visible(trust)}
    </span>
  );
}

/** Frames content that is not what was recorded. All recorded content is shown through this. */
export function MarkedIfAltered({ altered, children }: { altered?: boolean; children: ComponentChildren }): VNode {
  return (
    <div class={altered ? "altered" : undefined}>
      {altered && <Mark tone="fail">Altered: this is not what was recorded</Mark>}
      {children}
    </div>
  );
}

export function Notice({ tone = "caution", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <div class={`notice ${tone}`}>{children}</div>;
}

export function CannotShow({ why }: { why: string }): VNode {
  return <Notice tone="none">This cannot be shown. {visible(sentence(why))}</Notice>;
}

/** A digest on one line, shortened in the middle on a narrow page. Selecting it copies the whole digest. */
export function Digest({ of }: { of: string }): VNode {
  const text = visible(of);
  return (
    <code class="digest" title={text}>
      <span>{text.slice(0, -8)}</span>
      {text.slice(-8)}
    </code>
  );
}

type Fact = [label: string, value: ComponentChildren];

/** Facts without a value are left out. */
export function FactList({ facts, across }: { facts: Fact[]; across?: boolean }): VNode | null {
  const given = facts.filter(([, value]) => value);
  if (given.length === 0) return null;
  return (
    <dl class={across ? "facts across" : "facts"}>
      {given.map(([label, value]) => (
        <div key={label}>
          <dt>{visible(label)}</dt>
          <dd>{typeof value === "string" ? visible(value) : value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface SectionProps {
  title: string;
  /** A line of explanation under the title. */
  lede?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, lede, children }: SectionProps): VNode {
  return (
    <section>
      <h2>{title}</h2>
      {lede && <p class="lede">{lede}</p>}
      <ErrorBoundary>{children}</ErrorBoundary>
    </section>
  );
}

/** A record comes from a stranger and may have any shape. One that cannot be shown must not hide the verdict. */
export function ErrorBoundary({ children }: { children: ComponentChildren }): ComponentChildren {
  const [error] = useErrorBoundary();
  return error === undefined ? children : <CannotShow why={`It is malformed (${messageOf(error)})`} />;
}

interface FoldProps {
  summary: ComponentChildren;
  /** Whether it starts open. */
  open?: boolean;
  children: ComponentChildren;
}

/** A `details` whose content is built only while it is open. */
export function Fold({ summary, open = false, children }: FoldProps): VNode {
  const [isOpen, setOpen] = useState(open);
  return (
    <details class="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && <div class="inside">{children}</div>}
    </details>
  );
}
