// Tools of any framework, each known by the method through which its framework calls it.

import { current, dataProperty, isPlainPromise, RecordError, type StageOptions, types } from "../../record/index.js";
import { errorWithCode, isPlainObject, type Method } from "../../util/index.js";
import { isControlFlow, stageLangChainTool } from "./langchain.js";
import { stageFunctionTool, stageLocalTool } from "./openai-agents.js";
import { type CallAsStage, canCall, copyWith, stageFailer, stageWith, withMethods } from "./stages.js";

/** The OpenAI Agents SDK catches what a tool throws, and gives the model a text that starts so. */
const CAUGHT = "An error occurred while running the tool.";

/**
 * Gives the same tools, of which each call is a record of the stage `tool`, with the tool's name as its instrument.
 * Takes an object or array of functions, or of AI SDK, LangChain or OpenAI Agents tools; or an MCP client.
 * Arguments are `model-generated` and results `externally-sourced`, unless `options` say otherwise.
 *
 * The recorded argument is the parsed input of an AI SDK or LangChain tool, and the model's JSON text for an OpenAI
 * Agents tool. Input that fails the schema never reaches the tool, and shows only in the model's record. A tool that
 * the vendor or the browser runs is passed on as it is. The originals are not changed, except that of `agent.asTool()`,
 * which OpenAI Agents knows by its identity.
 *
 * These failures are recorded as `error` although nothing is thrown: a result with `isError: true`, a `ToolMessage`
 * with `status: "error"`, a patch with `status: "failed"`, and a throw or a timeout that OpenAI Agents has turned into
 * text. A LangGraph `interrupt()` is recorded as `refused`.
 */
export function stageTools<Tools>(tools: Tools, options?: StageOptions): Tools {
  function stageOf(id: string): CallAsStage {
    const asStage = stageWith(
      { stage: "tool", id, input: "model-generated", output: "externally-sourced", isRefusal: isControlFlow },
      options,
    );
    return (call, ...args) => (current().runId === undefined ? call() : asStage(failingOnReport(call), ...args));
  }
  // An MCP client's tools are not known yet, and its options must not fail only when one is called.
  stageOf("tool");
  if (isMcpClient(tools)) return stageClient(tools, stageOf) as Tools;
  if (Array.isArray(tools)) return tools.map((tool) => stageTool(tool, Object(tool).name, stageOf, options)) as Tools;
  if (!isPlainObject(tools) || canCall(tools, "invoke") || "inputSchema" in tools) {
    throw new RecordError(
      "bad-argument",
      "stageTools() takes an object or array of tools, or an MCP client. Give one tool as { name: tool }, and await a promise first.",
    );
  }
  const staged = Object.entries(tools).map(([key, tool]) => [key, stageTool(tool, key, stageOf, options)]);
  return Object.setPrototypeOf(Object.fromEntries(staged), Object.getPrototypeOf(tools));
}

type StageOf = (name: string) => CallAsStage;

function stageTool(tool: unknown, key: unknown, stageOf: StageOf, options?: StageOptions): unknown {
  const named = (name: unknown): CallAsStage => {
    if (typeof name === "string" && name.trim() !== "") return stageOf(name);
    throw new RecordError("bad-argument", "A tool has no name. Give stageTools() an object, as in { name: tool }.");
  };
  // A tool that is switched off, as in `{ refund: isAdmin ? refund : undefined }`.
  if (tool === undefined || tool === null || tool === false) return tool;
  if (typeof tool === "function") {
    const asStage = named(key);
    return new Proxy(tool, {
      apply: (_, self, args) => asStage(() => tool.apply(self, args), ...args),
    });
  }
  if (typeof tool !== "object") {
    throw new RecordError("bad-argument", `The tool ${JSON.stringify(key ?? "")} must be a function or a tool object.`);
  }
  const { name } = tool as { name?: unknown };
  if (canCall(tool, "_call")) return stageLangChainTool(tool, named(name));
  // A LangChain runnable takes its input first. OpenAI Agents gives the run's context first.
  if (canCall(tool, "invoke")) {
    const isRunnable = "lc_runnable" in tool;
    if (isPlainObject(tool) && !isRunnable) return stageFunctionTool(tool, named(name), options);
    const invoke = withInputAt(isRunnable ? 0 : 1, tool, tool.invoke, named(name));
    return withMethods(tool, new Map([["invoke", invoke]]), { callsItself: true });
  }
  if (canCall(tool, "execute")) return stageAiSdkTool(tool, named(key));
  // If the vendor or the browser runs it, only the model's record can show it.
  return stageLocalTool(tool as Record<string, unknown>, () => named(name ?? key)) ?? tool;
}

function stageAiSdkTool(tool: Record<"execute", Method>, asStage: CallAsStage): object {
  const execute = withInputAt(0, tool, tool.execute, asStage);
  if (!isPlainObject(tool)) return withMethods(tool, new Map([["execute", execute]]));
  const replaced: PropertyDescriptorMap = { execute: { value: execute } };
  // A tool that calls others, as in code mode, is run as the new tool that its `bind` makes.
  const { experimental_toolCaller: caller } = tool as { experimental_toolCaller?: unknown };
  if (canCall(caller, "bind")) {
    const bind: Method = (...args) => {
      const bound = caller.bind(...args);
      return canCall(bound, "execute") ? stageAiSdkTool(bound, asStage) : bound;
    };
    replaced.experimental_toolCaller = { value: copyWith(caller, { bind: { value: bind } }) };
  }
  return copyWith(tool, replaced);
}

/** A framework's other arguments are its own: the whole conversation, a signal, callbacks. */
function withInputAt(position: number, tool: object, method: Method, asStage: CallAsStage): Method {
  return new Proxy(method, { apply: (_, _self, args) => asStage(() => method.apply(tool, args), args[position]) });
}

function isMcpClient(value: unknown): value is Record<string, Method> {
  return canCall(value, "callTool") && (canCall(value, "listTools") || canCall(value, "tools"));
}

/** The MCP SDK's takes `{ name, arguments }`, the AI SDK's `{ name, args }`, and OpenAI Agents' `(name, args)`. */
function stageClient(client: Record<string, Method>, stageOf: StageOf): object {
  const staged =
    (method: Method): Method =>
    (...args) => {
      const [first, second] = args;
      const [name, input] =
        typeof first === "string" ? [first, second] : [first?.name, first?.arguments ?? first?.args];
      const asStage = stageOf(String(name));
      return asStage(() => method.apply(client, args), input ?? {});
    };
  // OpenAI Agents' `callTool` drops `isError`, which the `callToolResult` beneath it still has.
  const name = canCall(client, "callToolResult") ? "callToolResult" : "callTool";
  const callsItself = name === "callToolResult" || canCall(client, "tools");
  const replaced = new Map<PropertyKey, unknown>([[name, staged(client[name] as Method)]]);
  if (callsItself) return withMethods(client, replaced, { callsItself });
  // The MCP SDK has two more ways to call a tool, and neither goes through `callTool`.
  const { request, experimental }: Partial<Record<string, Method>> = client;
  if (request) {
    const stagedRequest: Method = (...args) =>
      args[0]?.method === "tools/call"
        ? staged(() => request.apply(client, args))(args[0].params)
        : request.apply(client, args);
    replaced.set("request", stagedRequest);
  }
  const { tasks } = Object(experimental);
  if (canCall(tasks, "callToolStream")) {
    const callToolStream: Method = (...args) =>
      staged(() => failingOnMessage(tasks.callToolStream(...args), stageFailer()))(args[0]);
    const stagedTasks = withMethods(tasks, new Map([["callToolStream", callToolStream]]));
    replaced.set("experimental", withMethods(Object(experimental), new Map([["tasks", stagedTasks]])));
  }
  return withMethods(client, replaced);
}

/** The messages of a streamed MCP call, which gives its failure as the last of them. */
async function* failingOnMessage(messages: AsyncIterable<unknown>, fail: (error: unknown) => void): AsyncGenerator {
  for await (const message of messages) {
    const reported = reportedFailure(dataProperty(message, "result"));
    if (reported !== undefined) fail(errorWithCode("tool-error", reported));
    else if (dataProperty(message, "type") === "error") fail(dataProperty(message, "error"));
    yield message;
  }
}

/** `call`, which fails its stage if its result reports a failure. */
function failingOnReport(call: () => unknown): Method {
  return () => {
    const fail = stageFailer();
    const check = (result: unknown): void => {
      const message = reportedFailure(result);
      if (message !== undefined) fail(errorWithCode("tool-error", message));
    };
    const returned = call();
    // Subscribing to a subclass, such as a query, could start it.
    if (isPlainPromise(returned)) returned.then(check, () => {});
    else check(returned);
    return returned;
  };
}

function reportedFailure(result: unknown): string | undefined {
  if (typeof result === "string") return result.startsWith(CAUGHT) ? result : undefined;
  // A LangChain tool may give its message and an artifact as a pair.
  const message = !types.isProxy(result) && Array.isArray(result) ? dataProperty(result, "0") : result;
  if (dataProperty(message, "status") === "error" && dataProperty(message, "tool_call_id") !== undefined)
    return textOf(message);
  return dataProperty(result, "isError") === true ? textOf(result) : undefined;
}

function textOf(result: unknown): string {
  const content = dataProperty(result, "content");
  if (typeof content === "string") return content;
  return Array.isArray(content) ? content.flatMap((item) => item?.text ?? []).join("\n") : "";
}
