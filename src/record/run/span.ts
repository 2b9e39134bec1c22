// Links a run and the active OpenTelemetry span, in both directions.
import { isTraceId } from "../../format/index.js";
import { processWide } from "../../util/index.js";

// OpenTelemetry keeps its state under global symbols so that its own copies agree. Reading them needs no import.
const OTEL_API = Symbol.for("opentelemetry.js.api.1");
const OTEL_SPAN = Symbol.for("OpenTelemetry Context Key SPAN");
const OTEL_SERVER = Symbol.for("OpenTelemetry SDK Context Key RPC_METADATA");

interface Span {
  spanContext(): { traceId: string };
  isRecording(): boolean;
  setAttribute(name: string, value: string): void;
}

interface OtelApi {
  context?: { active(): OtelContext };
}

interface OtelContext {
  getValue(key: typeof OTEL_SPAN): Span | undefined;
  /** Set by the instrumentation of an HTTP server. */
  getValue(key: typeof OTEL_SERVER): { span?: Span } | undefined;
}

/** Gives the active span the run's id, and returns the span's trace id. Never throws. */
export function linkActiveSpan(runId: string): string | undefined {
  try {
    const api: OtelApi | undefined = Reflect.get(globalThis, OTEL_API);
    const active = api?.context?.active();
    const span = active?.getValue(OTEL_SPAN);
    if (span === undefined) return undefined;
    nameRun(span, runId);
    // A request's run may open at its first call, deep inside the request's own span, where people look first.
    nameRun(active?.getValue(OTEL_SERVER)?.span ?? span, runId);
    const { traceId } = span.spanContext();
    return isTraceId(traceId) ? traceId : undefined;
  } catch {
    // A fault in the tracer must not fail the application's call.
    return undefined;
  }
}

/** A span keeps its first run, so a request's span does not end up naming a job or a continuation of the request. */
function nameRun(span: Span, runId: string): void {
  const named = processWide("named-spans", () => new WeakSet<Span>());
  if (!named.has(span) && span.isRecording()) span.setAttribute("stagewire.run_id", runId);
  named.add(span);
}
