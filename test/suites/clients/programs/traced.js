// OpenTelemetry's instrumentation of undici, enabled before or after the first run.
import { UndiciInstrumentation } from "@opentelemetry/instrumentation-undici";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { run, stage } from "../../../../dist/record.js";

const [dir, origin, when] = process.argv.slice(2);
if (when === "after") await run({ dir }, () => {});
const exporter = new InMemorySpanExporter();
const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
provider.register();
new UndiciInstrumentation().setTracerProvider(provider);

const get = stage("get", async () => (await fetch(origin)).text());
const { closed } = await run({ dir, stages: [get] }, () => get());
const result = { closed: await closed };
await provider.forceFlush();
console.log(
  JSON.stringify({ ...result, traces: exporter.getFinishedSpans().map((span) => span.spanContext().traceId) }),
);
