// The id of a trace, as W3C Trace Context writes it.

const TRACE_ID = /^(?!0+$)[0-9a-f]{32}$/;
/** Version, trace, span and flags. Only a version after 00 may add fields. */
const TRACEPARENT = /^(?!ff|00.{54})[0-9a-f]{2}-([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(?:-.*)?$/;

export function isTraceId(text: unknown): text is string {
  return typeof text === "string" && TRACE_ID.test(text);
}

/** `undefined` if the header is not valid. */
export function traceIdOfHeader(traceparent: string): string | undefined {
  const id = TRACEPARENT.exec(traceparent.trim())?.[1];
  return isTraceId(id) ? id : undefined;
}
