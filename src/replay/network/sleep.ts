import { MessageChannel } from "node:worker_threads";

/**
 * Waits in real time, even if a test faked the timers before this module was imported. `Atomics.waitAsync` does not
 * keep the process alive, so an open port does that.
 */
export async function sleep(ms: number, { ref = true } = {}): Promise<void> {
  const port = ref ? new MessageChannel().port1 : undefined;
  port?.on("message", () => {});
  await Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.max(ms, 1)).value;
  port?.close();
}
