// `current().file()`: records a file as it is at the moment of the call, whether or not the caller waits.
import { type BigIntStats, closeSync, constants, fstatSync, openSync, read, readSync } from "node:fs";
import { promisify } from "node:util";
import type { OpenRun } from "../run/open-run.js";
import type { ByteSink } from "../streams/byte-sink.js";
import { byteSinkFor, fillFromSink } from "./bulk.js";
import type { DraftEntry } from "./part.js";
import type { CallEntries } from "./parts.js";

const BLOCK_BYTES = 2 ** 18;
/** So much is read before the caller goes on, which is all of most files. */
const BYTES_AT_ONCE = 2 ** 24;
/** File times advance in ticks of up to 16 ms. Only a write after a whole tick is sure to change a file's time. */
const TICK_MS = 20;

/**
 * Reads the file now, or throws. Of a large file it reads the start, so as not to block the process, and returns a
 * promise for the rest. That rejects if the file is written meanwhile. Removing or replacing an open file does no harm.
 */
export function fillFile(run: OpenRun, parts: CallEntries, part: DraftEntry, path: string): Promise<void> | undefined {
  if (part.withheld) return undefined;
  // Opening a named pipe would wait for a writer.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const sink = byteSinkFor(run, part);
  function finish(): void {
    sink.spoolUnless(parts);
    fillFromSink(part, sink, run.secrets);
  }
  let rest: Promise<void> | undefined;
  try {
    const stats = fstatSync(fd, { bigint: true });
    if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
    if (readStart(fd, sink)) rest = readRest(run, fd, sink, stats).then(finish);
    else finish();
  } catch (error) {
    sink.discard();
    throw error;
  } finally {
    if (rest === undefined) closeSync(fd);
  }
  return rest
    ?.catch((error: unknown) => {
      sink.discard();
      throw error;
    })
    .finally(() => closeSync(fd));
}

/** Returns whether the file has more. */
function readStart(fd: number, sink: ByteSink): boolean {
  const tickEnd = performance.now() + TICK_MS;
  for (let bytes = 0; bytes <= BYTES_AT_ONCE || performance.now() < tickEnd; ) {
    const block = Buffer.allocUnsafe(BLOCK_BYTES);
    const length = readSync(fd, block);
    if (length === 0) return false;
    sink.write(block.subarray(0, length));
    bytes += length;
  }
  return true;
}

async function readRest(run: OpenRun, fd: number, sink: ByteSink, before: BigIntStats): Promise<void> {
  for (;;) {
    const { buffer, bytesRead } = await promisify(read)(fd, Buffer.allocUnsafe(BLOCK_BYTES), 0, BLOCK_BYTES, null);
    if (!run.listening) throw new Error("the run closed first");
    if (bytesRead === 0) break;
    sink.write(buffer.subarray(0, bytesRead));
  }
  const after = fstatSync(fd, { bigint: true });
  if (after.mtimeNs !== before.mtimeNs || after.size !== before.size) {
    throw new Error("the file was written while it was being recorded. Await file() before you change a large file");
  }
}
