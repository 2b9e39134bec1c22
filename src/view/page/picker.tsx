import type { ComponentChildren, VNode } from "preact";
import { useRef } from "preact/hooks";
import type { EvidenceSource } from "../model/evidence.js";
import { pickedSource } from "./dropped.js";

interface Props {
  takes?: "folder" | "several";
  primary?: boolean;
  onPick(files: File[]): void;
  children: ComponentChildren;
}

export function Picker({ takes, primary, onPick, children }: Props): VNode {
  const input = useRef<HTMLInputElement>(null);
  function picked({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    onPick([...(currentTarget.files ?? [])]);
    // Clear the input, so that picking the same file again fires another change event.
    currentTarget.value = "";
  }
  return (
    <>
      <button type="button" class={primary ? "primary" : undefined} onClick={() => input.current?.click()}>
        {children}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        multiple={takes === "several"}
        {...(takes === "folder" && { webkitdirectory: true })}
        onChange={picked}
      />
    </>
  );
}

export type OnSource = (source?: EvidenceSource) => void;

export function SourcePickers({ onSource, primary }: { onSource: OnSource; primary?: boolean }): VNode {
  const onPick = (files: File[]): void => onSource(pickedSource(files));
  return (
    <div class="buttons">
      <Picker primary={primary} onPick={onPick}>
        Check a zip…
      </Picker>
      <Picker takes="folder" onPick={onPick}>
        Check a folder…
      </Picker>
    </div>
  );
}
