import type { Reader } from "../../files/index.js";

/** Well under the delay that a person notices, and long enough that pausing costs little. */
const SLICE_MS = 30;

let sliceStart = 0;

/** Lets the browser draw and take input, if it has not had a turn lately. Timers would crawl in a hidden tab. */
async function pause(): Promise<void> {
  if (performance.now() - sliceStart < SLICE_MS) return;
  const { port1, port2 } = new MessageChannel();
  await new Promise((resume) => {
    port1.onmessage = resume;
    port2.postMessage(null);
  });
  port1.close();
  sliceStart = performance.now();
}

/** All long work in the page is a loop over files, so pausing before each keeps the page responsive. */
export function paced<Files extends Reader>(reader: Files): Files {
  return {
    ...reader,
    read: (path, maxBytes) => pause().then(() => reader.read(path, maxBytes)),
    digest: (path) => pause().then(() => reader.digest(path)),
  };
}
