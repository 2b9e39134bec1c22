import type { Anchor } from "../../verify/index.js";
import { AnchorError } from "../errors.js";

const DEFAULT_TIMEOUT = 30_000;
const MAX_TIMEOUT = 3_600_000;

/** Somewhere to publish a head. */
export interface Service {
  method: string;
  /** Its address, without credentials. */
  name: string;
  /** Whether this service issued `anchor`, so that it need not be called again. `anchor` has this service's method. */
  issued(anchor: Anchor): boolean;
  submit(head: string): Promise<Pick<Anchor, "proof" | "source" | "asserted_time">>;
}

export function serviceUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "https:" || url?.protocol === "http:") return url;
  throw new AnchorError(
    "bad-option",
    `A service is an https:// or http:// URL, not ${JSON.stringify(publicAddress(text))}.`,
  );
}

/** An address that is safe to store and to print: no user, password or query. */
export function publicAddress(address: URL | string): string {
  return String(address)
    .replace(/^([a-z][\w+.-]*:\/\/)[^/]*@/i, "$1")
    .replace(/[?#].*/s, "")
    .replace(/\/+$/, "");
}

export function urlUnder(base: URL, path: string): URL {
  const url = new URL(base);
  url.pathname = `${base.pathname.replace(/\/+$/, "")}/${path}`;
  return url;
}

export function checkedTimeout(timeout = DEFAULT_TIMEOUT): number {
  if (timeout >= 1 && timeout <= MAX_TIMEOUT) return Math.ceil(timeout);
  throw new AnchorError("bad-option", "The timeout must be a number above zero, and an hour at most.");
}
