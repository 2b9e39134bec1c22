// A recorded value, laid out for reading. Whatever it holds reaches the page as text.
import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { decodedClassName, Placeholder } from "../../format/index.js";
import { counted } from "../../util/index.js";
import { formatSize, visible } from "../model/wording.js";
import { Printing, usePaged } from "./hooks.js";
import { Fold } from "./marks.js";
import { save } from "./save.js";

/** Characters shown at most. A browser takes seconds to lay out megabytes of text. */
export const MAX_SHOWN_CHARACTERS = 100_000;
const OPEN_DEPTH = 3;

/** Shows the first `start` characters of a long text, with a button for the rest. */
export function Text({ text, start = 700 }: { text: string; start?: number }): VNode {
  const [isWhole, setWhole] = useState(false);
  const printing = useContext(Printing);
  if (text === "") return <span class="quiet">(empty)</span>;
  const isLong = text.length > start * 1.3;
  const shown = text.slice(0, isLong && !isWhole && !printing ? start : MAX_SHOWN_CHARACTERS).toWellFormed();
  return (
    <>
      <div class="text" dir="auto">
        {visible(shown)}
        {shown.length < text.length && "…"}
      </div>
      {shown.length === MAX_SHOWN_CHARACTERS && text.length > shown.length && <SaveWhole content={text} />}
      {isLong && (
        <button type="button" class="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole
            ? "Show less"
            : `Show ${text.length > MAX_SHOWN_CHARACTERS ? "more of the" : "all"} ${counted(text.length, "character")}`}
        </button>
      )}
    </>
  );
}

/** Stands under a text that is too long to lay out. */
export function SaveWhole({ content }: { content: string | Uint8Array }): VNode {
  return (
    <p class="quiet shortened">
      This is too long to show in full: the page stops at about {counted(MAX_SHOWN_CHARACTERS, "character")}.{" "}
      <button type="button" class="link" onClick={() => save("text.txt", content)}>
        Save the whole text
      </button>
    </p>
  );
}

export function Value({ value, depth = 0 }: { value: unknown; depth?: number }): VNode {
  const printing = useContext(Printing);
  if (typeof value === "string") return <Text text={value} start={depth === 0 ? 700 : 300} />;
  const word = wordFor(value);
  if (word !== undefined) return <code class="word">{visible(word)}</code>;
  const members = membersOf(value as object);
  if (members.length === 0) return <span class="quiet">(none)</span>;
  const list = <Members members={members} depth={depth % OPEN_DEPTH} />;
  if (depth < OPEN_DEPTH || printing) return list;
  return <Fold summary={decodedClassName(value as object) ?? counted(members.length, "item")}>{list}</Fold>;
}

function Members({ members, depth }: { members: [string, unknown][]; depth: number }): VNode {
  const [shown, more] = usePaged(members, 10);
  return (
    <>
      <dl class="value">
        {shown.map(([name, member], at) => (
          <div key={at}>
            <dt>{visible(name)}</dt>
            <dd>
              <Value value={member} depth={depth + 1} />
            </dd>
          </div>
        ))}
      </dl>
      {more}
    </>
  );
}

/** The text for a value that has no members to list, such as a number or a date. */
function wordFor(value: unknown): string | undefined {
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (value instanceof Placeholder) return `not recorded: ${[value.kind, value.name].join(" ").trim()}`;
  if (value instanceof Date) return String(value.toJSON());
  if (value instanceof URL || value instanceof RegExp) return String(value);
  if (value instanceof ArrayBuffer || value instanceof DataView || value instanceof Uint8Array) {
    return `${formatSize(value.byteLength)} of binary data`;
  }
  return Reflect.get(JSON, "isRawJSON")?.(value) ? JSON.stringify(value) : undefined;
}

function membersOf(value: object): [string, unknown][] {
  if (!(Symbol.iterator in value)) return Object.entries(value);
  const items = value instanceof Map ? Array.from(value, ([key, value]) => ({ key, value })) : value;
  return Array.from(items as Iterable<unknown>, (item, at) => [String(at + 1), item]);
}

/** A short form of the value, for the list of runs. */
export function oneLineOf(value: unknown, depth = 0): string {
  if (typeof value === "string") return value.slice(0, 2000);
  const word = wordFor(value) ?? (depth < 2 ? undefined : "…");
  const members = word === undefined ? membersOf(value as object).slice(0, 8) : [];
  return word ?? members.map(([name, member]) => `${name}: ${oneLineOf(member, depth + 1)}`).join(", ");
}
