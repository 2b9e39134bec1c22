// OpenTelemetry keeps its state under global symbols so that its own copies agree. Reading them needs no import.
const API = Symbol.for("opentelemetry.js.api.1");
const SPAN = Symbol.for("OpenTelemetry Context Key SPAN");

interface Api {
  context?: { active(): { getValue(key: symbol): { spanContext(): { traceId: string } } | undefined } };
}

export function activeTraceId(): string | undefined {
  const api: Api | undefined = Reflect.get(globalThis, API);
  const id = api?.context?.active().getValue(SPAN)?.spanContext().traceId;
  return id !== undefined && /^(?!0+$)[0-9a-f]{32}$/.test(id) ? id : undefined;
}
