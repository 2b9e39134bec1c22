// Everything that one record says.
import type { VNode } from "preact";
import { type Entry, type Exchange, isEdge, type StageRecord } from "../../format/index.js";
import { decodedConfig, isBody } from "../../read/index.js";
import { isRecordAltered, type RecordInRun, readRecordFile } from "../model/content.js";
import { headingOf, linksOf, whyNotOk } from "../model/stage.js";
import { turnsOf } from "../model/turns.js";
import { formatTime, inQuotes, routeText, visible } from "../model/wording.js";
import { BytesViewer } from "./bytes.js";
import { TurnBody } from "./conversation.js";
import { CopiedArguments } from "./copied.js";
import { EntryList, Messages } from "./entries.js";
import { useLoaded, usePaged } from "./hooks.js";
import { Digest, FactList, Fold, MarkedIfAltered, Notice } from "./marks.js";
import { StageLink } from "./route.js";
import { Text, Value } from "./value.js";

const isValue = (entry: Entry): boolean => !isEdge(entry) && !isBody(entry);

export function Stage({ place }: { place: RecordInRun }): VNode {
  const { run, stored } = place;
  const { record } = stored;
  const ours = record.stagewire;
  const { exchanges, input } = ours ?? {};
  const trouble = whyNotOk(stored);
  return (
    <div class="stage">
      <MarkedIfAltered altered={isRecordAltered(place)}>
        {trouble && (
          <Notice tone="fail">
            <Text text={trouble} />
          </Notice>
        )}
        <Summary place={place} />
      </MarkedIfAltered>
      <h3>What went in</h3>
      <EntryList place={place} entries={record.inputs.filter(isValue)} />
      <Absent record={record} side="input" />
      {record.inputs.some(({ role }) => role === "argument") && <CopiedArguments place={place} />}
      <h3>What came out</h3>
      <EntryList place={place} entries={record.outputs.filter(isValue)} />
      <Absent record={record} side="output" />
      {exchanges && <h3>Requests to other services</h3>}
      {exchanges && <Exchanges place={place} exchanges={exchanges} />}
      <h3>The record</h3>
      {input && <EntryList place={place} entries={[input]} />}
      <Fold summary="Assertions and settings">
        <MarkedIfAltered altered={isRecordAltered(place)}>
          <Value value={{ assertions: record.assertions, ...(ours?.config ? { config: decodedConfig(ours) } : {}) }} />
        </MarkedIfAltered>
      </Fold>
      <Fold summary={visible(stored.file)}>
        <BytesViewer name="record" load={() => readRecordFile(place)} />
        <FactList
          facts={[
            ["Digest", <Digest key="digest" of={stored.digest} />],
            ["The run's head", run.manifest && <Digest of={run.manifest.chain_head} />],
          ]}
        />
      </Fold>
    </div>
  );
}

function Summary({ place: { run, stored } }: { place: RecordInRun }): VNode {
  const { instrument, assertions, time, stagewire: ours } = stored.record;
  const { badge, parent } = headingOf(stored);
  const { after, cites, citesById } = linksOf(stored);
  const [sources, more] = usePaged(after, 20);
  const link = (node: string): VNode => {
    const other = run.records.find((each) => each.node === node);
    return (
      <span key={node} class="item">
        {other ? <StageLink stored={other} /> : `${visible(node)}, which has no record`}
      </span>
    );
  };
  const unseen = ours?.not_recorded?.filter(({ side }) => side !== "input" && side !== "output");
  const kind =
    badge === "RECEIPT"
      ? "A receipt: it promises the same output again from the same input."
      : `A declaration: it fixes what went in and came out, and promises no more (${instrument.rederivable_note}).`;
  return (
    <FactList
      facts={[
        ["Started", formatTime(time.started)],
        ["Done by", instrument.id],
        ["Sent to", ours?.peer],
        ["Version", <Digest key="version" of={instrument.version} />],
        ["Kind of record", kind],
        ["Used results of", sources.length > 0 && [...sources.map(link), more]],
        ["Called inside", parent !== undefined && link(parent)],
        ["Cites the run", cites?.map(({ id }) => id).join(", ")],
        ["Cites by id only", citesById && `${citesById.join(", ")}. Nothing binds that run's content.`],
        ["Replays the run", ours?.replay_of?.id],
        ["Left unsaid", assertions.undeclared?.join(", ")],
        ["Not recorded", unseen?.map(({ name, reason }) => `${name}: ${reason}`).join("; ")],
        ["Trace", assertions.trace_id],
      ]}
    />
  );
}

/** Withheld, not recorded and nothing are three different statements. */
function Absent({ record, side }: { record: StageRecord; side: "input" | "output" }): VNode | VNode[] {
  const lines = (list: { side: string; name: string; reason: string }[] | undefined, state: string): string[] =>
    (list ?? []).flatMap((item) => (item.side === side ? `${inQuotes(item.name)} ${state}: ${item.reason}` : []));
  const { withheld, not_recorded } = record.stagewire ?? {};
  const absent = [...lines(withheld, "was withheld"), ...lines(not_recorded, "was not recorded")];
  if (absent.length === 0 && !record[`${side}s`].some(isValue)) return <p class="quiet">Nothing.</p>;
  return absent.map((line) => <Notice key={line}>{visible(line)}</Notice>);
}

function Exchanges({ place, exchanges }: { place: RecordInRun; exchanges: Exchange[] }): VNode {
  const turns = useLoaded(() => turnsOf(place.run), [place.run]).value;
  const [shown, more] = usePaged(exchanges, 10);
  return (
    <>
      {shown.map((exchange, at) => {
        const turn = turns?.find((turn) => turn.exchange === exchange);
        return (
          <div key={at} class="turn">
            <p>
              <code>{visible(`${exchange.method} ${exchange.url}${routeText(exchange)}`)}</code>{" "}
              <b>{visible(exchange.status ?? "no response")}</b>
            </p>
            {turn && <TurnBody turn={turn} />}
            {turn && (
              <Fold summary="Settings of the call">
                <MarkedIfAltered altered={turn.altered.has(exchange.request)}>
                  <Value value={turn.call.parameters} />
                </MarkedIfAltered>
              </Fold>
            )}
            {!turn && exchange.state !== "complete" && <Notice>{visible(`It broke off: ${exchange.reason}`)}</Notice>}
            <Messages place={place} exchange={exchange} />
          </div>
        );
      })}
      {more}
    </>
  );
}
