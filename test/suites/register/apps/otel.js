// OpenTelemetry's own flag. It appends each server span to a file.
import { appendFileSync } from "node:fs";
import { createRequire } from "node:module";
import { SpanKind } from "@opentelemetry/api";
import { registerInstrumentations } from "@opentelemetry/instrumentation";
import { HttpInstrumentation } from "@opentelemetry/instrumentation-http";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

const onEnd = (span) =>
  span.kind === SpanKind.SERVER &&
  appendFileSync("spans", `${span.spanContext().traceId} ${span.attributes["stagewire.run_id"]}\n`);
new NodeTracerProvider({ spanProcessors: [{ onStart() {}, onEnd }] }).register();
registerInstrumentations({ instrumentations: [new HttpInstrumentation()] });
// An exporter loads it too, and that is when it is patched.
createRequire(import.meta.url)("node:http");
