// What `stagewire show RUN STAGE` prints. With --json, these shapes are its output.

import {
  type Additions,
  type Assertions,
  type Boundary,
  decodeData,
  type Entry,
  isEdge,
  type Message,
  type RecordedInstrument,
  type Role,
  type Trust,
} from "../../format/index.js";
import { bodyEntry, codingOf, fileOf, type StoredRecord, sourcesOf } from "../../read/index.js";
import type { OpenedRun } from "./open.js";
import { boundariesOf, type ExchangeSummary, type StageSummary, summarizeStage } from "./run.js";
import { ContentReader, type DecodedContent } from "./values.js";

export interface StageDetail extends StageSummary, Pick<Additions, "error" | "cites"> {
  /** Runs that it cites with no head. */
  citesById?: string[];
  run: string;
  file: string;
  digest: string;
  instrument: RecordedInstrument;
  config?: unknown;
  /** The nodes that it took something from. */
  after: string[];
  /** The run's other calls of the same stage. */
  otherCalls: string[];
  /** What the stage reached that could not be recorded. A record names these by stage, not by call. */
  boundaries: Boundary[];
  /** Only the first record has it. */
  runInput?: ShownValue;
  inputs: ShownValue[];
  outputs: ShownValue[];
  assertions: Assertions;
  exchanges: ShownExchange[];
  problems: string[];
}

export type ShownValue = DecodedContent & {
  name: string;
  role?: Role;
  trust: Trust;
  digest: string;
  bytes: string;
  mediaType: string;
  file?: string;
  /** Of a set. */
  merkleRoot?: string;
};

export interface ShownExchange extends ExchangeSummary {
  request: ShownMessage;
  response?: ShownMessage;
}

export interface ShownMessage extends Pick<Message, "head" | "trailers"> {
  /** Without its content coding. A string says why there is none. */
  body: ShownValue | NonNullable<Message["no_body"]>;
}

export async function detailStage(run: OpenedRun, stored: StoredRecord): Promise<StageDetail> {
  const { record } = stored;
  const ours = record.stagewire;
  const summary = await summarizeStage(run, stored);
  const values = new ValueShower(run, stored);

  const exchanges: ShownExchange[] = [];
  for (const [i, { request, response }] of (ours?.exchanges ?? []).entries()) {
    const messages = { request: await values.message(request), response: response && (await values.message(response)) };
    exchanges.push({ ...(summary.exchanges[i] as ExchangeSummary), ...messages });
  }
  const outputs = await values.rest(record.outputs);
  const inputs = await values.rest(record.inputs.filter((entry) => !isEdge(entry)));
  const runInput = ours?.input && (await values.value(ours.input));
  return {
    run: run.id,
    ...summary,
    file: stored.file,
    digest: stored.digest,
    instrument: record.instrument,
    config: ours && decodedConfig(ours),
    after: sourcesOf(stored),
    cites: ours?.cites,
    citesById: ours?.cites_by_id,
    otherCalls: run.records
      .filter((other) => other !== stored && other.record.stage.name === record.stage.name)
      .map((other) => other.node),
    boundaries: boundariesOf([record]).filter(({ name }) => name === record.stage.name),
    error: ours?.error,
    ...{ runInput, inputs, outputs, assertions: record.assertions, exchanges },
    problems: [...run.problems, ...values.problems],
  };
}

class ValueShower {
  readonly problems = new Set<string>();
  private readonly shown = new Set<Entry>();
  private readonly contents: ContentReader;

  constructor(
    run: OpenedRun,
    private readonly stored: StoredRecord,
  ) {
    this.contents = new ContentReader(run.reader, stored);
  }

  async value(entry: Entry, contentEncoding?: string): Promise<ShownValue> {
    this.shown.add(entry);
    const content = await this.contents.read(entry, contentEncoding);
    if (content.form === "damaged") this.problems.add(content.reason);
    return {
      name: entry.label ?? entry.name,
      role: entry.role,
      trust: entry.trust_class,
      digest: entry.digest,
      bytes: entry.bytes,
      mediaType: entry.media_type,
      file: content.form === "not-kept" ? undefined : fileOf(this.stored, entry),
      merkleRoot: entry.merkle?.root,
      ...content,
    };
  }

  /** Those of `entries` that no exchange has shown as its body. */
  async rest(entries: Entry[]): Promise<ShownValue[]> {
    const values: ShownValue[] = [];
    for (const entry of entries) if (!this.shown.has(entry)) values.push(await this.value(entry));
    return values;
  }

  async message(message: Message): Promise<ShownMessage> {
    const entry = bodyEntry(this.stored.record, message);
    const body = entry ? await this.value(entry, codingOf(message)) : (message.no_body ?? "not-recorded");
    return { head: message.head, body, trailers: message.trailers };
  }
}

function decodedConfig({ config }: Additions): unknown {
  try {
    return decodeData(config, "shown");
  } catch {
    return config;
  }
}
