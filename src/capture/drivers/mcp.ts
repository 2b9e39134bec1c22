// MCP over a child's stdio, whatever the client: JSON-RPC, with one message on each line.
import type { ChildProcess } from "node:child_process";
import { basename } from "node:path";
import { guarded, type Owner } from "../http/owner.js";
import { bytesOf, currentOwner, watch, wrap } from "../http/transports/hooks.js";
import { declareCall, markRecorded } from "../sockets/index.js";
import type { Adapter } from "./adapter.js";
import { type DriverCall, startDriverCall } from "./calls.js";
import { isFirstHook } from "./hook-once.js";

interface Message {
  id?: unknown;
  method?: string;
  params?: {
    name?: unknown;
    requestId?: unknown;
    reason?: unknown;
    progressToken?: unknown;
    _meta?: Message["params"];
  };
  result?: { isError?: unknown; content?: unknown };
  error?: { code?: unknown; message?: unknown };
}

const HANDSHAKE = /^(initialize|server\/discover|notifications\/initialized)$/;
/** A longer message is declared and not recorded. */
const MAX_LINE_BYTES = 32 * 2 ** 20;

const childClass = (): typeof ChildProcess => process.getBuiltinModule("node:child_process").ChildProcess;

export const MCP: Adapter = {
  modules: [],
  install() {
    // A server usually starts long before the first run.
    for (const handle of Reflect.get(process, "_getActiveHandles")?.call(process) ?? []) watchChild(handle);
    wrap(childClass().prototype, "spawn", (spawn, child, args) => {
      const result = spawn.apply(child, args);
      guarded(currentOwner(), () => watchChild(child));
      return result;
    });
  },
  adopt(instance) {
    const transport = Reflect.get(instance, "transport") ?? instance;
    return [instance, transport._process, transport.process].some(watchChild);
  },
};

/** The first thing that is written to a child decides whether it is a JSON-RPC server. */
function watchChild(child: unknown): boolean {
  if (!(child instanceof childClass()) || !child.stdin || !child.stdout) return false;
  if (!isFirstHook(child)) return true;
  let server: Server | false | undefined;
  function writing(chunk: unknown, encoding: unknown): void {
    const bytes = server !== false && bytesOf(chunk, encoding);
    if (!bytes) return;
    server ??= parseRpc(bytes.subarray(0, bytes.indexOf("\n") + 1 || undefined))
      ? new Server(child as ChildProcess)
      : false;
    if (server) server.sent.add(bytes);
  }
  for (const method of ["write", "end"])
    watch(child.stdin, method, (chunk, encoding) => guarded(currentOwner(), () => writing(chunk, encoding)));
  return true;
}

export function parseRpc(line: Buffer): Message | undefined {
  try {
    const message = line.includes("jsonrpc") && JSON.parse(line.toString());
    return message?.jsonrpc === "2.0" ? message : undefined;
  } catch {
    return undefined;
  }
}

/** The tool's name for a call of a tool, and otherwise the method. */
export function mcpInstrumentId(method: string, params: Message["params"]): string {
  return method === "tools/call" && params?.name ? String(params.name) : method;
}

class Server {
  readonly sent = new Lines((line) => this.#sending(currentOwner(), line));
  readonly #peer: string;
  readonly #pending = new Map<unknown, { call: DriverCall; owner?: Owner; progressToken: unknown }>();

  constructor(child: ChildProcess) {
    // Its arguments may hold a key.
    this.#peer = `stdio:${basename(child.spawnfile)}`;
    markRecorded(child);
    const received = new Lines((line) => this.#received(line));
    watch(child.stdout as object, "push", (chunk) => {
      if (Buffer.isBuffer(chunk)) guarded(undefined, () => received.add(chunk));
    });
    child.stdout?.once("close", () => {
      for (const id of this.#pending.keys()) this.#take(id)?.fail(mcpError("closed", "The server closed its output."));
    });
  }

  #sending(owner: Owner | undefined, line: Buffer | undefined): void {
    if (owner === undefined && this.#pending.size === 0) return;
    const message = line && parseRpc(line);
    const { id, method, params } = message ?? {};
    // An answer to the server's own request was declared with that request.
    if (message && (method === undefined || HANDSHAKE.test(method))) return;
    if (method === undefined) this.#declare(owner, "a message to it was too large, or not JSON-RPC");
    else if (method === "notifications/cancelled")
      this.#take(params?.requestId)?.fail(mcpError("cancelled", params?.reason ?? "The client gave up."));
    else if (id === undefined) this.#declare(owner, "a notification to it is not recorded");
    else this.#start(owner, id, method, params);
  }

  #start(owner: Owner | undefined, id: unknown, method: string, params: Message["params"]): void {
    const call = startDriverCall(owner, () => ({
      stage: "stagewire.mcp",
      instrument: { id: mcpInstrumentId(method, params), version: "1" },
      peer: this.#peer,
      args: { params: params ?? {} },
    }));
    if (call) this.#pending.set(id, { call, owner, progressToken: params?._meta?.progressToken });
    else this.#declare(owner, "the run does not record drivers");
  }

  #received(line: Buffer | undefined): void {
    if (this.#pending.size === 0) return;
    // It is not known which call an overlong line answers.
    if (line === undefined)
      for (const id of this.#pending.keys()) this.#take(id)?.giveUp("an MCP server's message was too large");
    const { id, method, params, result, error } = (line && parseRpc(line)) ?? {};
    if (method !== undefined) {
      for (const { owner, progressToken } of this.#pending.values()) {
        if (id !== undefined && method !== "ping") this.#declare(owner, "its request to the client is not recorded");
        else if (progressToken !== undefined && params?.progressToken === progressToken)
          this.#declare(owner, "its reports of progress are not recorded");
      }
    } else if (error) this.#take(id)?.fail(mcpError(String(error.code), error.message), { error });
    else if (result?.isError === true) this.#take(id)?.fail(mcpError("isError", textOf(result.content)), result);
    else this.#take(id)?.finish(result);
  }

  #take(id: unknown): DriverCall | undefined {
    const call = this.#pending.get(id)?.call;
    this.#pending.delete(id);
    return call;
  }

  #declare(owner: Owner | undefined, why: string): void {
    declareCall(owner, this.#peer, why, "process");
  }
}

function mcpError(code: string, message: unknown): Error {
  return Object.assign(new Error(String(message)), { name: "McpError", code });
}

function textOf(content: unknown): string {
  return (Array.isArray(content) ? content : []).flatMap((block) => block?.text ?? []).join("\n");
}

/** Splits bytes into lines. One that is too long is given as `undefined`. */
export class Lines {
  #pieces: Buffer[] = [];
  #length = 0;

  constructor(private readonly onLine: (line: Buffer | undefined) => void) {}

  add(bytes: Buffer): void {
    for (let start = 0, end = 0; start < bytes.length; start = end) {
      const newline = bytes.indexOf("\n", start);
      end = newline + 1 || bytes.length;
      this.#length += end - start;
      if (this.#length <= MAX_LINE_BYTES) this.#pieces.push(bytes.subarray(start, end));
      if (newline < 0) return;
      const line = this.#length <= MAX_LINE_BYTES ? Buffer.concat(this.#pieces) : undefined;
      [this.#pieces, this.#length] = [[], 0];
      this.onLine(line);
    }
  }
}
