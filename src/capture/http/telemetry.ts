// A tracer's batch holds other users' data, so its body is never kept. It is known by its path and its body together.
import { type Field, fieldValue } from "../../format/index.js";

/** How much of a body is held back to learn its shape. */
const SNIFF_BYTES = 64 * 2 ** 10;
/** So little cannot inflate past a few MiB. */
const SNIFF_COMPRESSED_BYTES = 8 * 2 ** 10;

/** A MessagePack list or map of lists or maps, or an empty list. */
const MESSAGEPACK = /^(\x90$|([\x91-\x9f]|\xdc..|\xdd....)[\x90-\x9f\xdc\xdd]|[\x81-\x8f\xde\xdf])/s;

/** The path of each ingestion API, and how its body begins, as Latin-1 text. */
const APIS: [path: RegExp, body: RegExp][] = [
  // OTLP, which Langfuse and LangSmith also accept: JSON, Protocol Buffers and gRPC.
  [/\/v1\/(traces|metrics|logs)$/, /^\s*\{\s*"resource_?(spans|metrics|logs)"/i],
  [/\/v1\/(traces|metrics|logs)$/, /^\n[\x80-\xff]{0,4}[^\x80-\xff](\n|\cR)/],
  [/^\/opentelemetry\.proto\.collector\.[\w.]+\/Export$/, /^[\0\cA]/],
  // Sentry
  [/\/api\/\d+\/envelope\/?$/, /^\{.*\}\n\{.*"type"/],
  // Datadog
  [/^\/(v0\.\d|v1\.0)\/(traces|stats)$/, MESSAGEPACK],
  [/\/api\/v2\/(llmobs|apmtelemetry)$/, /^[[{].*"(_dd\.\w+|event_type|request_type)"/s],
  [/\/api\/v2\/logs$/, /^[[{].*"(ddsource|ddtags)"/s],
  // Langfuse
  [/\/api\/public\/ingestion$/, /^\s*\{.*"batch"\s*:\s*\[/s],
  // LangSmith
  [/\/runs\/batch$/, /^\s*\{\s*"(post|patch)"\s*:\s*\[/],
  [/\/runs\/multipart$/, /^\s*--.*\r\ncontent-disposition: form-data; name="(post|patch)\./i],
  [/\/runs(\/[\da-f-]{36})?$/, /^\s*\{.*"(session_name|dotted_order)"\s*:/s],
  // A long prompt or answer pushes those members out of sight.
  [/\/runs(\/[\da-f-]{36})?$/, /^\s*\{.*"run_type"\s*:\s*"(llm|chain|tool|retriever|embedding|prompt|parser)"/s],
  [/\/runs\/[\da-f-]{36}$/, /^\{("end_time":[^,]+,)?"outputs":\{.{60000}/s],
];

/** Before its first batch, LangSmith's client asks what its server accepts. That has no body, so its sender shows it. */
function isTracersQuestion(path: string, fields: Field[]): boolean {
  return path.endsWith("/info") && /^langsmith-js\//.test(fieldValue({ fields }, "user-agent") ?? "");
}

function shapesFor(target: string, fields: Field[]): RegExp[] {
  const path = target.replace(/^https?:\/\/[^/]*|\?.*/gis, "");
  if (isTracersQuestion(path, fields)) return [/^$/];
  return APIS.filter(([pattern]) => pattern.test(path)).map(([, body]) => body);
}

/** Whether `isTelemetry` needs the body at all. */
export function mayBeTelemetry(target: string, fields: Field[]): boolean {
  return shapesFor(target, fields).length > 0;
}

/** `target` is a URL or a path. `body` need only be the start of one, and may be compressed. */
export function isTelemetry(target: string, fields: Field[], body: Buffer): boolean {
  return hasShape(shapesFor(target, fields), body);
}

function hasShape(shapes: RegExp[], body: Buffer): boolean {
  const start = shapes.length > 0 ? inflated(body).toString("latin1", 0, SNIFF_BYTES) : "";
  return shapes.some((shape) => shape.test(start));
}

function inflated(body: Buffer): Buffer {
  const { unzipSync, constants } = process.getBuiltinModule("node:zlib");
  try {
    return unzipSync(body.subarray(0, SNIFF_COMPRESSED_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return body;
  }
}

/** Holds back the start of a request's body, until it is known whether the request is telemetry. */
export class TelemetrySniffer {
  isTelemetry = false;
  readonly #shapes: RegExp[];
  #held: Buffer[] | undefined = [];
  #heldBytes = 0;

  /** Gives nothing unless `target` is the path of an ingestion API. */
  static for(method: string, target: string, fields: Field[]): TelemetrySniffer | undefined {
    if (method === "GET" && !isTracersQuestion(target, fields)) return undefined;
    const shapes = shapesFor(target, fields);
    return shapes.length > 0 ? new TelemetrySniffer(shapes) : undefined;
  }

  private constructor(shapes: RegExp[]) {
    this.#shapes = shapes;
  }

  /** Takes the next piece of the body, and returns the bytes that may now be kept. */
  pass(bytes: Uint8Array): Uint8Array | undefined {
    if (!this.#held) return this.isTelemetry ? undefined : bytes;
    this.#held.push(Buffer.from(bytes));
    this.#heldBytes += bytes.length;
    return this.#heldBytes >= SNIFF_BYTES ? this.decide() : undefined;
  }

  /** Decides by what has come, and returns the held bytes if they may be kept. */
  decide(): Uint8Array | undefined {
    if (!this.#held) return undefined;
    const start = Buffer.concat(this.#held);
    this.#held = undefined;
    this.isTelemetry = hasShape(this.#shapes, start);
    return this.isTelemetry ? undefined : start;
  }
}
