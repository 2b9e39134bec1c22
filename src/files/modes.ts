// Who may read what is written into a store. Runs hold people's questions, so other users of the machine may not.
import { statSync } from "node:fs";

export interface FileModes {
  folder: number;
  file: number;
}

export const PRIVATE_MODES: FileModes = { folder: 0o700, file: 0o600 };

/** The owner gets in, and the group as far as it gets into the folder `store`. The umask still applies. */
export function modesIn(store: string): FileModes {
  const group = (statSync(store, { throwIfNoEntry: false })?.mode ?? 0) & 0o070;
  return { folder: PRIVATE_MODES.folder | group, file: PRIVATE_MODES.file | (group & 0o060) };
}
