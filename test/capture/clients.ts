// One way to make a call through each HTTP/1.1 transport.
import http from "node:http";
import https from "node:https";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { trustLoopback } from "../support/raw-server.js";

export interface Call {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array | AsyncIterable<Uint8Array>;
  signal?: AbortSignal;
  agent?: http.Agent;
  path?: string;
}

export function nodeRequest(url: string, { body, ...options }: Call = {}) {
  return new Promise<http.IncomingMessage>((resolve, reject) => {
    const client = url.startsWith("https") ? https : http;
    const request = client.request(url, { ...trustLoopback, ...options }, resolve).on("error", reject);
    if (body?.[Symbol.asyncIterator]) Readable.from(body).pipe(request);
    else request.end(body);
  });
}

export const viaFetch = async (url: string, call: Call = {}) =>
  Buffer.from(await (await fetch(url, { ...call, duplex: "half" } as RequestInit)).arrayBuffer());

export const viaNodeHttp = async (url: string, call: Call = {}) => buffer(await nodeRequest(url, call));

export const TRANSPORTS = [
  { transport: "undici", call: viaFetch },
  { transport: "node:http", call: viaNodeHttp },
];
