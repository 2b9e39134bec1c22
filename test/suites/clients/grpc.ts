import grpc from "@grpc/grpc-js";
import { onTestFinished } from "vitest";

/** A call on a new channel, which has not connected yet. */
export function grpcClient(origin: string, options = {}) {
  const settings = { "grpc.use_local_subchannel_pool": 1, "grpc.enable_http_proxy": 0, ...options };
  const client = new grpc.Client(`ipv4:${new URL(origin).host}`, grpc.credentials.createInsecure(), settings);
  onTestFinished(() => client.close());
  return (question: string, signal?: AbortSignal) =>
    new Promise((resolve, reject) => {
      const call = client.makeUnaryRequest("/store.Store/Search", Buffer.from, String, question, (error, hits) =>
        error ? reject(error) : resolve(hits),
      );
      signal?.addEventListener("abort", () => call.cancel());
    });
}
