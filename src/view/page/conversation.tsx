// Model calls, as who said what.
import type { VNode } from "preact";
import type { StoredRun } from "../../read/index.js";
import { counted, grouped } from "../../util/index.js";
import { jsonOrText } from "../model/content.js";
import type { TurnPart } from "../model/tool-results.js";
import { isCutOff } from "../model/troubles.js";
import { type Turn, turnsOf } from "../model/turns.js";
import { sentence, visible } from "../model/wording.js";
import { Marked, OnlyCopies, Unseen, useCopies } from "./copied.js";
import { Messages } from "./entries.js";
import { useLimit, useLoaded } from "./hooks.js";
import { CannotShow, Fold, MarkedIfAltered, Notice, Section } from "./marks.js";
import { StageLink } from "./route.js";
import { Text, Value } from "./value.js";

const SPEAKERS = new Map([
  ["system", "Instructions"],
  ["user", "User"],
  ["assistant", "Model"],
  ["document", "Document"],
  ["reference", "Earlier item"],
]);

/** The last `page` items, each with its position, and the button that shows earlier ones. */
function useLatest<Item>(items: Item[], page: number): [shown: [number, Item][], earlier: VNode | undefined] {
  const [limit, earlier] = useLimit(items.length, page, "Show earlier ones");
  return [[...items.entries()].slice(items.length - limit), earlier];
}

export function Conversation({ run }: { run: StoredRun }): VNode | null {
  const { value = [], error } = useLoaded(() => turnsOf(run), [run]);
  const turns = value.filter(({ call }) => !call.api.includes("embeddings"));
  const [shown, earlier] = useLatest(turns, 12);
  if (error !== undefined) return <CannotShow why={error} />;
  if (turns.length === 0) return null;
  const lede = turns.length > 1 && `${counted(turns.length, "call")}. Each shows only what is new in it.`;
  return (
    <Section title="The conversation with the model" lede={lede}>
      {earlier}
      {shown.map(([at, turn]) => (
        <div key={at} class="turn">
          <h3>
            {turns.length > 1 && <span class="quiet">Call {at + 1} </span>}
            <StageLink stored={turn.stored} />
          </h3>
          <TurnBody turn={turn} />
          <Fold summary="Raw request and response">
            <Messages place={{ run, stored: turn.stored }} exchange={turn.exchange} raw />
          </Fold>
        </div>
      ))}
    </Section>
  );
}

export function TurnBody({ turn }: { turn: Turn }): VNode {
  const { call, exchange, sent, fresh, reply, altered, unread } = turn;
  const repeated = sent.filter((part) => !fresh.includes(part)).reduce((sum, { result }) => sum + (result ? 2 : 1), 0);
  const { requestedModel: asked, answeringModel: answering, usage = {} } = call;
  const copies = useCopies(turn).value;
  const prompt = copies?.texts.filter(({ input }) => input === exchange.request.body) ?? [];
  const marks = new Map(prompt.map((marked) => [marked.text, <Marked key="marked" run={turn.run} marked={marked} />]));
  const facts = [
    answering && asked && answering !== asked ? `${answering}, asked as ${asked}` : (answering ?? asked),
    call.finishReason && `finish reason: ${call.finishReason}`,
    usage.input !== undefined && `${counted(usage.input, "token")} in`,
    usage.cachedInput && `${grouped(usage.cachedInput)} from a cache`,
    usage.output !== undefined && `${counted(usage.output, "token")} out`,
  ];
  const failure = call.error ?? (Number(exchange.status) >= 400 ? "no message" : undefined);
  return (
    <>
      <MarkedIfAltered altered={altered.has(exchange.request)}>
        {repeated > 0 && (
          <Fold summary={`${counted(repeated, "earlier message")} sent again. Show all that the model was sent`}>
            <Lines lines={sent} marks={marks} />
          </Fold>
        )}
        <Lines lines={fresh} marks={marks} />
        {copies && marks.size > 0 && <Unseen list={copies} />}
        {marks.size > 0 && <OnlyCopies />}
      </MarkedIfAltered>
      <MarkedIfAltered altered={exchange.response && altered.has(exchange.response)}>
        <Lines lines={reply} />
        {failure && <Notice tone="fail">{visible(`The call failed (HTTP ${exchange.status}): ${failure}`)}</Notice>}
        {exchange.state !== "complete" && <Notice>{visible(`The call broke off: ${exchange.reason}`)}</Notice>}
        {isCutOff(call) && <Notice>The reply was cut off, since the model reached a limit on tokens.</Notice>}
        <p class="caption">{visible(facts.filter(Boolean).join(" · "))}</p>
      </MarkedIfAltered>
      {unread.length > 0 && (
        <Notice tone="none">Not all of it can be shown. {visible(sentence(unread.join("; ")))}</Notice>
      )}
    </>
  );
}

/** `marks` has the texts of a prompt, marked with where each passage came from. */
function Lines({ lines, marks }: { lines: TurnPart[]; marks?: Map<string, VNode> }): VNode {
  const [shown, earlier] = useLatest(lines, 20);
  return (
    <>
      {earlier}
      {shown.map(([at, { role, kind, text, tool = "a tool", result }]) => (
        <div key={at} class={role === "assistant" ? "said by-model" : "said"}>
          <b>{visible(kind === "tool-result" ? "Tool" : (SPEAKERS.get(role) ?? role))}</b>
          <div>
            {kind === "text" && (marks?.get(text) ?? <Text text={text} start={role === "assistant" ? 700 : 400} />)}
            {kind === "other" && (
              <span class="quiet">
                {role === "reference"
                  ? "The vendor holds it, and the request only refers to it."
                  : `Something that is not text: ${visible(text)}`}
              </span>
            )}
            {kind.startsWith("tool-") && (
              <>
                <p class="quiet">
                  {kind === "tool-call" ? "Calls" : "Result of"} <code>{visible(tool)}</code>
                </p>
                <Value value={jsonOrText(text)} />
                {marks?.has(text) && <Fold summary="Where this text came from">{marks.get(text)}</Fold>}
                {result && (
                  <MarkedIfAltered altered={result.altered}>
                    <p class="quiet">
                      Result of <code>{visible(tool)}</code>
                      {result.stored && (
                        <>
                          , from the stage <StageLink stored={result.stored} />
                        </>
                      )}
                    </p>
                    <Value value={result.value} />
                  </MarkedIfAltered>
                )}
              </>
            )}
          </div>
        </div>
      ))}
    </>
  );
}
