import { unescape as percentDecode } from "node:querystring";
import type { Dispatcher } from "undici";
import { codeOf, messageOf } from "../../util/index.js";
import { AnchorError } from "../errors.js";

interface ServiceCall {
  url: URL;
  headers: Record<string, string>;
  /** Without one, the call is a GET. */
  body?: Uint8Array | string;
  maxBytes: number;
  /** For the whole call, in milliseconds. */
  timeout: number;
}

/** An answer that is not a success. */
export class StatusError extends AnchorError {
  readonly status: number;

  constructor(status: number, body: Uint8Array) {
    const text = new TextDecoder().decode(body.subarray(0, 200)).replace(/\s+/g, " ").trim();
    const more = status >= 300 && status < 400 ? ", a redirect, which is not followed" : text && `: ${text}`;
    super("service-failed", `it answered HTTP ${status}${more}`);
    this.status = status;
  }
}

/** Makes one request, through the proxy that the environment names. Follows no redirect. */
export async function callService({ url, headers, body, maxBytes, timeout }: ServiceCall): Promise<Uint8Array> {
  const dispatcher = await proxyAwareAgent(timeout);
  // Ending the agent, unlike aborting a request, also ends a wait for a connection.
  const timer = setTimeout(() => dispatcher.destroy(new Error("timeout")), timeout);
  const started = performance.now();
  try {
    const response = await dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: body === undefined ? "GET" : "POST",
      headers: { "user-agent": "stagewire", ...headers, ...credentialsOf(url) },
      body,
    });
    const answer = await readUpTo(response.body, maxBytes);
    if (response.statusCode >= 300) throw new StatusError(response.statusCode, answer.subarray(0, maxBytes));
    if (answer.length > maxBytes) throw new AnchorError("service-failed", `its answer is over ${maxBytes} bytes`);
    return answer;
  } catch (cause) {
    if (cause instanceof AnchorError) throw cause;
    const late = performance.now() - started >= timeout - 5;
    const problem = late ? `it did not answer within ${timeout / 1000} s` : messageOf(cause) || codeOf(cause);
    throw new AnchorError("service-failed", String(problem), { cause });
  } finally {
    clearTimeout(timer);
    await dispatcher.destroy();
  }
}

async function proxyAwareAgent(timeout: number): Promise<Dispatcher> {
  const { EnvHttpProxyAgent } = await import("undici");
  // undici 6 warns that this class is experimental, and cron would mail that line on every call.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return new EnvHttpProxyAgent({ connect: { timeout }, proxyTls: { timeout }, headersTimeout: 0, bodyTimeout: 0 });
  } finally {
    process.emitWarning = emitWarning;
  }
}

function credentialsOf({ username, password }: URL): { authorization?: string } {
  if (username === "" && password === "") return {};
  return { authorization: `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString("base64")}` };
}

async function readUpTo(body: AsyncIterable<Buffer>, maxBytes: number): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > maxBytes) break;
  }
  return Buffer.concat(chunks);
}
