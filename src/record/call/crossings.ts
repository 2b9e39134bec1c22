// From the sockets, children and workers that a stage or run used to its boundaries.
import type { Crossing } from "../../capture/index.js";
import { type Boundary, crossingNote } from "../../format/index.js";

/** `proxies` are those of its HTTP calls. A handshake with one that led to no request is part of that failed call. */
export function boundariesFor(
  crossings: Iterable<Crossing>,
  name: string,
  proxies: (string | undefined)[] = [],
): Boundary[] {
  const handshakes = proxies.flatMap((proxy) => (proxy ? socketAddress(proxy) : []));
  const byNote = new Map<string, Boundary>();
  for (const { kind, peer, why, excused } of crossings) {
    const note = crossingNote(peer, why);
    if (!excused && !handshakes.includes(peer)) byNote.set(`${kind} ${note}`, { kind, name, note });
  }
  return [...byNote.values()];
}

function socketAddress(origin: string): string {
  const port = /:\d+$/.test(origin) ? "" : origin.startsWith("https:") ? ":443" : ":80";
  return origin.replace(/^\w+:/, "tcp:") + port;
}
