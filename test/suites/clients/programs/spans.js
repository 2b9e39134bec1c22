// Runs inside the spans of OpenTelemetry's SDK. Prints each span's trace and the run that it names.
import { context } from "@opentelemetry/api";
import { RPCType, setRPCMetadata } from "@opentelemetry/core";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { run, stage } from "../../../../dist/record.js";

const [dir] = process.argv.slice(2);
const exporter = new InMemorySpanExporter();
const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
provider.register();
const tracer = provider.getTracer("test");
const inSpan = (name, fn) => tracer.startActiveSpan(name, (span) => fn(span).finally(() => span.end()));
const record = async (id, fn) => (await run({ dir, id }, fn)).closed;
const step = stage("step", async () => {});

await inSpan("around", () => record("outer", () => record("inner", step)));
await inSpan("around no stage", () => record("empty", () => {}));
await record("late", () => inSpan("inside", step));
// As the instrumentation of an HTTP server marks a request's span.
await inSpan("request", (span) =>
  context.with(setRPCMetadata(context.active(), { type: RPCType.HTTP, span }), () =>
    inSpan("route", () => record("served", step)),
  ),
);
await record("untraced", step);

await provider.forceFlush();
const spans = exporter.getFinishedSpans();
console.log(JSON.stringify(spans.map((span) => [span.spanContext().traceId, span.attributes["stagewire.run_id"]])));
