// Stands between the application and each child's stdin, and answers MCP's requests from the run.
//
// Private parts of Node that are used:
//   process._getActiveHandles  Lists the children that were started before the replay.
//   stream._write, _writev     Lie below `write`, where capture must still see each request.
import { ChildProcess } from "node:child_process";
import { basename } from "node:path";
import { bytesOf, context, Lines, mcpInstrumentId, parseRpc } from "../../capture/index.js";
import type { Patches } from "../network/patches.js";
import { playingTape } from "./tape.js";

/** What may reach a real server while the module loads. */
const HARMLESS = /^(initialize|server\/discover|notifications\/initialized|.+\/list)$/;
const BYTES = "buffer" as BufferEncoding;
const INTERNAL_ERROR = -32603;

/** The children that have started while the module loads. Absent at any other time. */
let loading: string[] | undefined;

/** Lets children start, and adds their names to `started`. A script may go on starting up after its import. */
export function beginLoading(started: string[]): void {
  loading = started;
}

export function endLoading(): void {
  loading = undefined;
}

export function isLoading(): boolean {
  return loading !== undefined;
}

export function noteStarted(name: string): void {
  if (!loading?.includes(name)) loading?.push(name);
}

export function runningChildren(): ChildProcess[] {
  const handles: unknown[] = Reflect.get(process, "_getActiveHandles").call(process);
  return handles.filter((handle) => handle instanceof ChildProcess);
}

/** Names the program and its script. Other arguments may hold a key. */
function nameOf({ spawnfile, spawnargs }: ChildProcess): string {
  const script = spawnargs.slice(1).find((arg) => /^[^\s=]+\.([cm]?[jt]s|py|sh)$/.test(arg));
  return [spawnfile, script].flatMap((path) => (path ? basename(path) : [])).join(" ");
}

/** `refuse` reports an attempt, and gives the error to throw. */
export function answerChildren(patches: Patches, refuse: (what: string) => Error): void {
  patches.onUndo(endLoading);
  // One that was there before may be a test runner's compiler, so its other writes are left to processes.ts.
  for (const child of runningChildren()) answerChild(patches, child);
  patches.replace(ChildProcess.prototype, "spawn", (spawn) => {
    return function (this: ChildProcess, ...args) {
      const result = spawn.apply(this, args);
      noteStarted(nameOf(this));
      answerChild(patches, this, () => refuse(`a write to ${nameOf(this)}`));
      return result;
    };
  });
}

function answerChild(patches: Patches, child: ChildProcess, refuse?: () => Error): void {
  const { stdin, stdout } = child;
  if (!stdin) return;
  const write = stdin._write.bind(stdin);
  const lines = new Lines((line) => {
    const request = line && parseRpc(line);
    if (!line || !request) return;
    if (loading && HARMLESS.test(request.method ?? "")) write(line, BYTES, () => {});
    else if (request.method !== undefined && request.id !== undefined) {
      const response = { jsonrpc: "2.0", id: request.id, ...responseTo(request.method, request.params) };
      const answer = (): unknown => stdout?.push(Buffer.from(`${JSON.stringify(response)}\n`));
      // As a real answer does, it comes in no stage's context.
      context().owners.run(undefined, () => process.nextTick(answer));
    }
  });
  let isInMessage = false;
  function receive(bytes: Buffer, done: () => void): void {
    isInMessage ||= /^\s*\{/.test(bytes.toString("latin1", 0, 64)) && bytes.includes('"jsonrpc"');
    if (!isInMessage && !refuse) return void write(bytes, BYTES, done);
    // Failing the write would close the pipe, and so end a child that later replays still need.
    const refusal = isInMessage || bytes.length === 0 ? undefined : refuse?.();
    if (isInMessage) lines.add(bytes);
    isInMessage &&= bytes.at(-1) !== 0x0a;
    done();
    if (refusal) throw refusal;
  }
  patches.replace(stdin, "_write", () => (chunk, encoding, done) => receive(bytesOf(chunk, encoding) as Buffer, done));
  patches.replace(stdin, "_writev", () => (pieces: { chunk: unknown; encoding: string }[], done) => {
    receive(Buffer.concat(pieces.map(({ chunk, encoding }) => bytesOf(chunk, encoding) as Buffer)), done);
  });
}

function responseTo(method: string, params: { name?: unknown } = {}): object {
  const call = playingTape()?.take({ stage: "stagewire.mcp", id: mcpInstrumentId(method, params), args: [params] });
  const { error } = Object(call?.result);
  if (call?.result !== undefined) return error && call.failure !== undefined ? { error } : { result: call.result };
  if (call) return { error: { code: INTERNAL_ERROR, message: call.failure ?? "No answer was recorded." } };
  const [, listed] = /(\w+)\/list$/.exec(method) ?? [];
  if (listed) return { result: { [listed === "templates" ? "resourceTemplates" : listed]: [] } };
  return { result: method === "tools/call" ? { content: [] } : {} };
}
