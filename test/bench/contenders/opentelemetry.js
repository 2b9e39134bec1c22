import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

const exporter = new OTLPTraceExporter({ url: `${process.env.BENCH_ORIGIN}/sink/v1/traces` });
const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
provider.register();
const tracer = provider.getTracer("bench");

export const wrap = (name, fn) => (input) =>
  tracer.startActiveSpan(name, { attributes: { input } }, async (span) => {
    const output = await fn(input);
    span.setAttribute("output", output).end();
    return output;
  });

export const trace = (work) => tracer.startActiveSpan("run", (span) => work().finally(() => span.end()));

export async function flush() {
  await provider.forceFlush();
  await exporter.forceFlush();
}
