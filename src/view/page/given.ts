// A reload loses the files that the user gave the page. Their names stay in the address, so that the page can say so,
// and does not give another verdict at the same address.

import { useLayoutEffect, useState } from "preact/hooks";
import { useEvent } from "./hooks.js";

export interface GivenFile {
  /** "evidence", or the kind of a trusted file. */
  kind: string;
  name: string;
}

const PARAMETER = "given";
const parameters = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

function namedInAddress(): GivenFile[] {
  return parameters()
    .getAll(PARAMETER)
    .map((text) => ({ kind: text.replace(/:.*/s, ""), name: text.replace(/^.*?:/, "") }));
}

function nameInAddress(files: GivenFile[]): void {
  const next = parameters();
  if (files.length === 0 && !next.has(PARAMETER)) return;
  next.delete(PARAMETER);
  for (const { kind, name } of files) next.append(PARAMETER, `${kind}:${name}`);
  if (location.hash !== `#${next}`) history.replaceState(history.state, "", `#${next}`);
}

/** The files that the page had before it was loaded, and for which `given` has no file of the same kind yet. */
export function useGoneFiles(given: GivenFile[]): [gone: GivenFile[], forget: () => void] {
  const [earlier, setEarlier] = useState(namedInAddress);
  const countOf = (files: GivenFile[], kind: string): number => files.filter((file) => file.kind === kind).length;
  const gone = earlier.filter(({ kind }, at) => countOf(earlier.slice(0, at), kind) >= countOf(given, kind));
  const update = (): void => nameInAddress([...given, ...gone]);
  useEvent("hashchange", update);
  useLayoutEffect(() => {
    update();
    if (gone.length === 0 && earlier.length > 0) setEarlier([]);
  });
  return [gone, () => setEarlier([])];
}
