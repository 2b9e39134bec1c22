/** Well under the delay that a person notices, and long enough that pausing costs little. */
const SLICE_MS = 30;

let sliceStart = 0;

/**
 * Lets the page draw and take input, if it has not had a turn lately. All long work in a page is a loop over files, so
 * each read waits here first. It waits for a message, because timers are throttled in a hidden tab.
 */
export async function yieldToBrowser(): Promise<void> {
  if (!("document" in globalThis) || performance.now() - sliceStart < SLICE_MS) return;
  const { port1, port2 } = new MessageChannel();
  await new Promise((resume) => {
    port1.onmessage = resume;
    port2.postMessage(null);
  });
  port1.close();
  sliceStart = performance.now();
}
