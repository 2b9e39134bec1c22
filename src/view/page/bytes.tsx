// Stored bytes, to read, to see raw or to save.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { fromUtf8 } from "../../util/index.js";
import type { DecodedBytes } from "../model/content.js";
import { formatSize, visible } from "../model/wording.js";
import { useLoaded } from "./hooks.js";
import { CannotShow, MarkedIfAltered } from "./marks.js";
import { save } from "./save.js";
import { MAX_SHOWN_CHARACTERS, Value } from "./value.js";

interface Props {
  name: string;
  load(): Promise<DecodedBytes>;
  /** Whether it starts on the raw bytes. */
  raw?: boolean;
  /** Shown with the raw bytes. */
  facts?: VNode;
  /** A better layout for the decoded value, if it has one. */
  layOut?(value: unknown): VNode | undefined;
}

export function BytesViewer({ name, load, raw = false, facts, layOut }: Props): VNode {
  const [isRaw, setRaw] = useState(raw);
  const { value: content, error } = useLoaded(load, []);
  if (error !== undefined) return <CannotShow why={error} />;
  if (content === undefined) return <p class="quiet">Reading…</p>;
  return (
    <MarkedIfAltered altered={content.altered}>
      {isRaw ? <Raw bytes={content.bytes} /> : (layOut?.(content.value) ?? <Value value={content.value} />)}
      {isRaw && facts}
      <div class="tools">
        <button type="button" class="link" onClick={() => setRaw(!isRaw)}>
          {isRaw ? "Show decoded" : "Show raw bytes"}
        </button>
        <button type="button" class="link" onClick={() => save(`${name}.bin`, content.bytes)}>
          Save {formatSize(content.bytes.length)}
        </button>
      </div>
    </MarkedIfAltered>
  );
}

function Raw({ bytes }: { bytes: Uint8Array }): VNode {
  const { text, isHex } = rawText(bytes);
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
      <pre class={isHex ? "hex" : undefined} tabIndex={0}>
        {visible(text.slice(0, MAX_SHOWN_CHARACTERS))}
      </pre>
      {text.length > MAX_SHOWN_CHARACTERS && (
        <p class="quiet">Only the start is shown. Save the bytes to read the rest.</p>
      )}
    </>
  );
}

function rawText(bytes: Uint8Array): { text: string; isHex?: true } {
  try {
    return { text: fromUtf8(bytes) };
  } catch {
    // The dump is longer than its bytes, so if any are left out here, `Raw` says that only the start is shown.
    return { text: hexDump(bytes.subarray(0, MAX_SHOWN_CHARACTERS)), isHex: true };
  }
}

function hexDump(bytes: Uint8Array): string {
  const lines: string[] = [];
  for (let at = 0; at < bytes.length; at += 16) {
    const row = [...bytes.subarray(at, at + 16)];
    const hex = row.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const ascii = row.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : ".")).join("");
    lines.push(`${at.toString(16).padStart(6, "0")}  ${hex.padEnd(47)}  ${ascii}`);
  }
  return lines.join("\n");
}
