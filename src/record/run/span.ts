// Links a run and the active OpenTelemetry span, in both directions.
import { isTraceId } from "../../format/index.js";
import { processWide } from "../../util/index.js";

// OpenTelemetry keeps its state under global symbols so that its own copies agree. Reading them needs no import.
const OTEL_API = Symbol.for("opentelemetry.js.api.1");
const OTEL_SPAN = Symbol.for("OpenTelemetry Context Key SPAN");

interface Span {
  spanContext(): { traceId: string };
  isRecording(): boolean;
  setAttribute(name: string, value: string): void;
}

interface OtelApi {
  context?: { active(): { getValue(key: symbol): Span | undefined } };
}

/** Gives the active span the run's id, and returns the span's trace id. Never throws. */
export function linkActiveSpan(runId: string): string | undefined {
  try {
    const api: OtelApi | undefined = Reflect.get(globalThis, OTEL_API);
    const span = api?.context?.active().getValue(OTEL_SPAN);
    if (span === undefined) return undefined;
    // A span keeps its first run, so a request's span does not end up naming a job or a continuation of the request.
    const linked = processWide("linked-spans", () => new WeakSet<Span>());
    if (!linked.has(span) && span.isRecording()) span.setAttribute("stagewire.run_id", runId);
    linked.add(span);
    const { traceId } = span.spanContext();
    return isTraceId(traceId) ? traceId : undefined;
  } catch {
    // A fault in the tracer must not fail the application's call.
    return undefined;
  }
}
