// The request of a run that `stagewire/server` made, as a `Request` again.
import { isServed, partsOf, ReplayError } from "../diff/index.js";
import { readValue, type StoredRecord, type StoredRun } from "../read/index.js";
import type { Exports } from "./module.js";
import { VOLATILE } from "./network/match.js";

export interface ServedRequest {
  request: Request;
  /** The headers whose values the run did not keep, and the caller did not supply. They are left out. */
  cut: string[];
}

export function servedRecord({ records }: StoredRun): StoredRecord | undefined {
  return records.find(({ record }) => isServed(record));
}

/** `undefined` if the run does not hold the request's head or its body. */
export async function readRequest(
  run: StoredRun,
  stored: StoredRecord,
  supplied: Headers,
): Promise<ServedRequest | undefined> {
  const parts = [...partsOf(stored, "input").values()];
  const [head, body] = ["argument", "items"].map((wanted) => parts.find(({ role }) => role === wanted));
  if (head?.entry === undefined || body?.lacking) return undefined;
  const recorded = (await readValue(run, stored, head.entry)) as {
    method: string;
    url: string;
    headers: Record<string, string>;
  };
  const [headers, cut] = [new Headers(supplied), [] as string[]];
  for (const [name, value] of Object.entries(recorded.headers)) {
    if (supplied.has(name)) continue;
    if (!head.entry.cuts || !/^[*, ]+$/.test(value)) headers.set(name, value);
    else if (!VOLATILE.test(name)) cut.push(name);
  }
  const bytes = body?.entry && ((await readValue(run, stored, body.entry)) as Uint8Array<ArrayBuffer>);
  // To cut a secret from it, a compressed body is stored decoded.
  if (body?.entry?.cuts && headers.has("content-encoding"))
    for (const name of ["content-encoding", "content-length"]) headers.delete(name);
  const { method, url } = recorded;
  return { request: new Request(url, { method, headers, body: /^(GET|HEAD)$/.test(method) ? undefined : bytes }), cut };
}

export function checkedHeaders(headers: HeadersInit | undefined): Headers {
  try {
    return new Headers(headers);
  } catch {
    // Not the client's own message, which quotes the value.
    throw new ReplayError("bad-option", "A header to supply has a name or a value that HTTP does not allow.");
  }
}

/** A Next.js route exports its handlers by method. Hono, Bun and Deno export an object with `fetch`. */
export function handlerIn(exports: Exports, method: string): unknown {
  const app = Object(exports.default);
  if (typeof app === "function") return app;
  return exports[method] ?? (typeof app.fetch === "function" ? app.fetch.bind(app) : undefined);
}
