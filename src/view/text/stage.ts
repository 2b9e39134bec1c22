import { stageOfNode } from "../../format/index.js";
import { counted, paint, safeLine, table } from "../../util/index.js";
import type { ShownExchange, StageDetail } from "../model/stage.js";
import type { ShownMessage } from "../model/values.js";
import {
  badge,
  dim,
  exchangeLine,
  firstLines,
  indent,
  noteLine,
  outcomeWord,
  paragraphs,
  problemsText,
  shortLine,
  timeTaken,
} from "./parts.js";
import { behindBar, dataText, ValueList } from "./value.js";

type Row = [label: string, text: string | undefined | false];

export function stageText(stage: StageDetail, full: boolean): string {
  const values = new ValueList(full, stageOfNode(stage.node));
  const { undeclared: _, ...assertions } = stage.assertions;
  return paragraphs([
    problemsText(stage.problems, full),
    heading(stage, full),
    firstLines(stage.notes, 20, full, (note) => noteLine(note, full)).join("\n"),
    stage.outcome.class === "error" && section("Error body", [behindBar(stage.outcome.body, full)]),
    section("Inputs", values.texts(stage.inputs)),
    section("Outputs", values.texts(stage.outputs)),
    ...firstLines(stage.exchanges, 10, full, (exchange) => exchangeText(exchange, values, full)),
    Object.keys(assertions).length > 0 && section("Assertions", [dataText(assertions, full)]),
    stage.runInput && section("The run's input", values.texts([stage.runInput])),
  ]);
}

function section(title: string, parts: string[]): string | undefined {
  return parts.length === 0 ? undefined : `${paint("bold", title)}\n${indent(parts.join("\n"))}`;
}

function rows(all: Row[]): string {
  return table(all.flatMap(([label, text]) => (text ? [[dim(label), text]] : [])));
}

function heading(stage: StageDetail, full: boolean): string {
  const { instrument, outcome, error } = stage;
  const names = (nodes: string[]): string => firstLines(nodes, 10, full, safeLine).join(", ");
  const promise = stage.badge === "RECEIPT" ? "promises the same bytes again" : "bytes frozen, no promise to repeat";
  const why = outcome.class === "error" ? `${outcome.status} from ${outcome.origin}` : undefined;
  const reason = outcome.class === "refused" ? outcome.reason : why;
  const config = dataText(stage.config ?? {}, true, Infinity);
  return rows([
    ["stage", `${paint("bold", safeLine(stage.node))}, record ${safeLine(`${stage.index} of run ${stage.run}`)}`],
    ["badge", `${badge(stage)}: ${promise}`],
    ["outcome", outcomeWord(outcome) + (reason ? `: ${shortLine(reason, full, 2000)}` : "")],
    ["thrown", outcome.class === "error" && error && shortLine(`${error.name}: ${error.message}`, full, 2000)],
    ["time", `${safeLine(stage.started)}, ${timeTaken(stage)}`],
    ["instrument", safeLine(`${instrument.id} ${instrument.version} (${instrument.kind})`)],
    ["config", config !== "{}" && shortLine(config, full)],
    ["peer", stage.peer && safeLine(stage.peer)],
    ["inside", stage.parent && safeLine(stage.parent)],
    ["after", names(stage.after)],
    ...(stage.cites ?? []).map(({ id, head }): Row => ["cites", `${id} at ${head}`]),
    ...(stage.citesById ?? []).map((id): Row => ["cites", `${safeLine(id)}, with no head`]),
    ...stage.boundaries.map(({ kind, note }): Row => ["boundary", shortLine(`${kind}: ${note}`, full, 400)]),
    ["other calls", names(stage.otherCalls)],
    ["record", safeLine(stage.file)],
  ]);
}

function exchangeText(exchange: ShownExchange, values: ValueList, full: boolean): string {
  const parts = [
    modelCallText(exchange, full),
    messageText("Request", exchange.request, values, full),
    exchange.response && messageText("Response", exchange.response, values, full),
  ];
  const title = paint("bold", `Exchange ${exchange.number}`);
  return `${title}  ${exchangeLine(exchange, full)}\n${indent(paragraphs(parts))}`;
}

const USAGE_WORDS = {
  input: "in",
  cachedInput: "cached",
  cacheWrite: "written to the cache",
  output: "out",
  reasoning: "reasoning",
  total: "in all",
};

function modelCallText({ modelCall: call }: ShownExchange, full: boolean): string | undefined {
  if (!call) return undefined;
  const line = (text: string | undefined): string | undefined => text && shortLine(text, full, 400);
  const usage = Object.entries(USAGE_WORDS).flatMap(([name, word]) => {
    const tokens = call.usage?.[name as keyof typeof USAGE_WORDS];
    return tokens === undefined ? [] : counted(tokens, word, word);
  });
  const facts = rows([
    ["model call", `${call.api}${call.streamed ? ", streamed" : ""}`],
    ["asked for", line(call.requestedModel)],
    ["answered by", line(call.answeringModel)],
    ["parameters", Object.keys(call.parameters).length > 0 && line(dataText(call.parameters, true, Infinity))],
    ["tokens", usage.join(", ")],
    ["request id", line(call.requestId)],
    ["response id", line(call.responseId)],
    ["finished", line(call.finishReason)],
    ["error", line(call.error)],
    ...(call.toolCalls ?? []).map((tool): Row => ["tool call", line(`${tool.name} ${tool.arguments}`)]),
  ]);
  return call.text === undefined ? facts : `${facts}\n${dim("answer")}\n${behindBar(call.text, full)}`;
}

function messageText(title: string, { head, body, trailers }: ShownMessage, values: ValueList, full: boolean): string {
  const fields = (text: string): string => behindBar(text.replaceAll("\r\n", "\n").trimEnd(), full);
  const absent = (why: string): string[] => (why === "empty" ? [] : [`body  ${paint("yellow", why)}`]);
  return [
    paint("bold", title),
    head === "" ? dim("nothing was sent") : fields(head),
    ...(typeof body === "string" ? absent(body) : values.texts([{ ...body, name: "body" }])),
    ...(trailers ? ["trailers", fields(trailers)] : []),
  ].join("\n");
}
