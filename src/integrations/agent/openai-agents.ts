// Tools of the OpenAI Agents SDK. It keeps facts about a tool in private WeakMaps and hides a tool's failure from its
// caller, so this file depends on its internals. The `agents` suite checks each of them against the real package.

import { RecordError, type StageOptions } from "../../record/index.js";
import { errorWithCode, isPlainObject, type Method } from "../../util/index.js";
import { type CallAsStage, canCall, copyWith, stageFailer, withMethods } from "./stages.js";

type Tool = Record<PropertyKey, unknown>;

/** The SDK's functions that look a tool's `invoke` up in a WeakMap, for its schema's parser or its MCP server. */
const LOOK_UPS = ["prepareFunctionToolInput", "getMcpToolBinding"];
/** On an agent tool that was changed in place: its own `invoke`, and the options that it was staged with. */
const STAGED = Symbol.for("stagewire.agent-tool");
/** In the SDK's source, the handler of a tool's failure begins within this many characters after the input is parsed. */
const HANDLER_WITHIN = 1000;

export function stageFunctionTool(tool: Tool, asStage: CallAsStage, options?: StageOptions): object {
  const earlier = tool[STAGED] as { invoke: Method; settings?: string } | undefined;
  const invoke = earlier?.invoke ?? (tool.invoke as Method);
  let staged: Method = (...args) => asStage(() => watched(invoke, tool, args), args[1]);
  function get(): Method {
    return LOOK_UPS.includes(callerOf(get)?.getFunctionName() ?? "") ? invoke : staged;
  }
  function set(replacement: Method): void {
    staged = replacement;
  }
  // The SDK finds the agent behind `agent.asTool()` by the tool's identity, and a copy would lose its saved approvals.
  const isAgent = typeof tool.on === "function" && Object.isExtensible(tool);
  const accessor = { get, set, enumerable: true, configurable: true };
  if (!isAgent) return copyWith(tool, { invoke: accessor });
  const settings = JSON.stringify(options ?? {});
  if (earlier && earlier.settings !== settings) {
    throw new RecordError(
      "bad-argument",
      `The agent tool ${JSON.stringify(tool.name)} already has other options. Call asTool() again for each set of options.`,
    );
  }
  return Object.defineProperties(tool, {
    invoke: accessor,
    [STAGED]: { value: { invoke, settings }, configurable: true },
  });
}

/** Calls `invoke`, and fails the running stage if the SDK timed the tool out or turned its error into a result. */
function watched(invoke: Method, tool: Tool, args: unknown[]): unknown {
  const details: Tool = Object(args[2]);
  const signal = details.signal as AbortSignal | undefined;
  const fail = stageFailer();
  const hasFailed = watchForFailure(invoke, details);
  const returned = invoke.apply(tool, args);
  if (!(returned instanceof Promise)) return returned;
  return returned.then((result) => {
    if (signal?.aborted && signal.reason?.name === "ToolTimeoutError") fail(signal.reason);
    else if (hasFailed()) fail(errorWithCode("tool-error", typeof result === "string" ? result : "The tool failed."));
    return result;
  });
}

/**
 * `tool()` catches what `execute` throws, and returns what `errorFunction` makes of it. Two things show that: it never
 * reports the parsed input, or its handler reads `details.signal`. The runner makes `details` anew for each call.
 */
function watchForFailure(invoke: Method, details: Tool): () => boolean {
  const key = Object.getOwnPropertySymbols(details).find((each) => each.description?.endsWith("ParsedInputCallback"));
  const isFromSdk = String(invoke).includes("timeoutErrorFunction");
  if (key === undefined || !isFromSdk) return () => false;
  const [report, signal] = [details[key] as Method, details.signal];
  let parsedAt: NodeJS.CallSite | undefined;
  let state: "unparsed" | "parsed" | "failed" = "unparsed";
  function onParsed(input: unknown): unknown {
    state = "parsed";
    parsedAt = callerOf(onParsed);
    return report(input);
  }
  function get(): unknown {
    // `execute` may read the signal too. Names do not survive a bundler, so the reader is known by its place.
    const reader = callerOf(get);
    if (reader && parsedAt && reader.getFileName() === parsedAt.getFileName()) {
      const distance = reader.getPosition() - parsedAt.getPosition();
      if (distance > 0 && distance < HANDLER_WITHIN) state = "failed";
    }
    return signal;
  }
  const set = (value: unknown): boolean =>
    Reflect.defineProperty(details, "signal", { value, writable: true, enumerable: true });
  Reflect.defineProperty(details, "signal", { get, set, enumerable: "signal" in details, configurable: true });
  return Reflect.set(details, key, onParsed) ? () => state !== "parsed" : () => false;
}

function callerOf(callee: Method): NodeJS.CallSite | undefined {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: unknown } = {};
  Reflect.set(Error, "prepareStackTrace", (_: Error, sites: NodeJS.CallSite[]) => sites);
  Reflect.set(Error, "stackTraceLimit", 1);
  try {
    Error.captureStackTrace(holder, callee);
    return Array.isArray(holder.stack) ? holder.stack[0] : undefined;
  } finally {
    Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
    Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  }
}

const EDITS = ["createFile", "updateFile", "deleteFile"];
const ACTIONS = ["screenshot", "click", "doubleClick", "scroll", "type", "wait", "move", "keypress", "drag"];

/** A shell, patch or computer tool, which the application runs through an object of its own. `undefined` for others. */
export function stageLocalTool(tool: Tool, stageOfTool: () => CallAsStage): object | undefined {
  const replacing = (name: string, value: unknown): object => copyWith(tool, { [name]: { value } });
  if (tool.type === "shell" && canCall(tool.shell, "run")) {
    return replacing(
      "shell",
      withStaged(tool.shell, ["run"], stageOfTool(), (_, [action]) => action),
    );
  }
  if (tool.type === "apply_patch" && tool.editor) {
    return replacing(
      "editor",
      withStaged(tool.editor, EDITS, failingOnStatus(stageOfTool()), (_, [operation]) => operation),
    );
  }
  return tool.type === "computer" && tool.computer
    ? replacing("computer", stageComputer(tool.computer, stageOfTool()))
    : undefined;
}

/** An editor may report a failure as `{ status: "failed" }`. */
function failingOnStatus(asStage: CallAsStage): CallAsStage {
  return (edit, ...args) =>
    asStage(
      async () => {
        const fail = stageFailer();
        const result = await edit();
        if (result?.status === "failed") fail(errorWithCode("tool-error", result.output ?? "The patch failed."));
        return result;
      },
      ...args,
    );
}

/** `computer` is one, or a function or a provider that makes one for each run. */
function stageComputer(computer: unknown, asStage: CallAsStage): unknown {
  const making =
    (create: Method): Method =>
    async (...args) =>
      stageComputer(await create(...args), asStage);
  if (typeof computer === "function") return making(computer as Method);
  if (canCall(computer, "create")) return withMethods(computer, new Map([["create", making(computer.create)]]));
  // The run's context follows an action's own arguments.
  const isData = (arg: unknown): boolean => typeof arg !== "object" || Array.isArray(arg) || isPlainObject(arg);
  return computer && withStaged(computer, ACTIONS, asStage, (action, args) => ({ action, args: args.filter(isData) }));
}

function withStaged(
  target: object,
  names: string[],
  asStage: CallAsStage,
  inputOf: (name: string, args: unknown[]) => unknown,
): object {
  const staged =
    (name: string): Method =>
    (...args) =>
      asStage(() => Object(target)[name](...args), inputOf(name, args));
  return withMethods(
    target,
    new Map(names.filter((name) => canCall(target, name)).map((name) => [name, staged(name)])),
  );
}
