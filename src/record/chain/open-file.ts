// An open run's journal (`OPEN.jsonl` or `ID.tar.open`): a header, then one note a line. It tells `recover` what the
// records alone cannot.
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { digestBytes, type Policy, type Tags } from "../../format/index.js";
import { codeOf } from "../../util/index.js";
import type { RunLinks } from "./links.js";

export const OPEN_FORMAT = "stagewire-open/1";

/** What each record of a run repeats. */
export interface RunTerms {
  run_id: string;
  policy: Policy;
  declared_stages: string[];
  optional_stages: string[];
}

export type OpenHeader = RunTerms & {
  format: string;
  started: string;
  writer: WriterProcess;
  /** Present if the journal has every tag that the run has been given: these, and those of its notes. */
  tags?: Tags;
} & RunLinks;

export function headerLine(terms: RunTerms, tags?: Tags, links?: RunLinks): string {
  return JSON.stringify({
    format: OPEN_FORMAT,
    ...terms,
    started: new Date().toISOString(),
    writer: thisWriter(),
    tags,
    ...links,
  });
}

export interface OpenFileNote {
  /** The node of a stage call that has begun and has no record yet. */
  open?: string;
  /** A gap, which a later record may or may not have declared. */
  gap?: string;
  code?: string;
  reason?: string;
  /** Tags that were set or changed. */
  tags?: Tags;
  /** Files that hold a secret or withheld data, for as long as the chain has this head. */
  late?: { files: string[]; head: string };
  /** The records up to the one with this digest, and their files, were written before a secret was learned. */
  unsearched?: string;
  /** The writer has given up, though its process may live on. */
  abandoned?: true;
  /** A process that is recovering the run. */
  recovering?: WriterProcess;
  attempt?: string;
}

export interface WriterProcess {
  host: string;
  pid: number;
  /** Linux only. A process id means something only within one boot and namespace, and may be used again. */
  boot?: string;
  namespace?: string;
  started?: string;
  machine?: string;
  /** A worker thread can be terminated while its process lives on. */
  thread?: string;
}

let self: WriterProcess | undefined;

export function thisWriter(): WriterProcess {
  self ??= {
    host: process.getBuiltinModule("node:os").hostname(),
    pid: process.pid,
    boot: orUnknown(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()),
    namespace: orUnknown(() => readlinkSync("/proc/self/ns/pid")),
    started: startOf("self"),
    machine: orUnknown(() => digestBytes(`stagewire ${readFileSync("/etc/machine-id", "utf8")}`)),
    thread: orUnknown(() => readlinkSync("/proc/thread-self").split("/").at(-1)),
  };
  return self;
}

/** `lastSeen` is when the writer last wrote, in milliseconds. */
export function writerState(writer: WriterProcess, lastSeen = Date.now()): "alive" | "dead" | "elsewhere" {
  const here = thisWriter();
  if (writer.host !== here.host) return "elsewhere";
  if (writer.boot !== here.boot) {
    // Machines may share a hostname, and clones a machine id too. An earlier boot of this one has written nothing since.
    const booted = Date.now() - process.getBuiltinModule("node:os").uptime() * 1000;
    return (writer.machine ?? here.machine) === here.machine && lastSeen < booted ? "dead" : "elsewhere";
  }
  if (writer.namespace !== here.namespace) return "elsewhere";
  try {
    process.kill(writer.pid, 0);
  } catch (error) {
    // EPERM: it runs as another user, whose entry in /proc may be hidden.
    return codeOf(error) === "EPERM" ? "alive" : "dead";
  }
  const hasThread = writer.thread === undefined || existsSync(`/proc/${writer.pid}/task/${writer.thread}`);
  return hasThread && startOf(writer.pid) === writer.started ? "alive" : "dead";
}

/** A process's start time, field 22 of proc_pid_stat(5). A zombie gives `undefined`, as it will write no more. */
function startOf(pid: number | "self"): string | undefined {
  const stat = orUnknown(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
  return fields?.[0] === "Z" ? undefined : fields?.[19];
}

function orUnknown(read: () => string | undefined): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
