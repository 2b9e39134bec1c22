// Cuts this thread off from the network, and leads its HTTP connections to the replay's own server instead.
//
// Node has no public hook for some of this. These are the private parts of Node that are used, and why:
//
// tcp.ts
//   Socket#_writeGeneric    `_write` and `_writev` both end here, so it catches writes to sockets that are already open.
//   socket._handle          Its `readStop()` keeps the real peer's hang-up from ending a diverted socket.
//   socket._host            The name that was dialled. `remoteAddress` has only the IP address.
//   socket._httpMessage     Tells callers.ts which request is being written.
//   socket._isStdio         Marks stdout and stderr, which must keep working.
//   socket.server           Marks a connection that this process accepted, which must keep working too.
//   connect([options, cb])  `net.connect` passes its arguments on as one array.
//   Module names in stacks  `node:_http_*` and `node:internal/http2` show that an HTTP client is connecting.
// http2-sessions.ts
//   ClientHttp2Session      The class is not exported, so its prototype is taken from a throwaway session.
// callers.ts
//   Agent#addRequest        Runs in the caller's async context, before the request waits for a pooled socket.
// This file
//   setImmediate's source   Node's own contains `new Immediate`, which tells it from a test's fake timer.

import { syncBuiltinESMExports } from "node:module";
import { startCapture } from "../../capture/index.js";
import { guardProcesses } from "../drivers/processes.js";
import { Callers } from "./callers.js";
import { answerLookups, refuseDatagrams } from "./dns.js";
import { divertOpenSessions } from "./http2-sessions.js";
import { Patches } from "./patches.js";
import { ReplayServer } from "./server.js";
import { sleep } from "./sleep.js";
import type { Tape } from "./tape.js";
import { calledByHttpClient, divertConnections, divertOpenSockets } from "./tcp.js";

let closed: ReplayServer | undefined;

/**
 * Closes the network until the function that it returns is called, across any number of replays. Between them, HTTP
 * requests get no answer, and nothing is reported. Sockets go in `folder`.
 */
export function closeNetwork(folder: string): () => Promise<void> {
  // Capture's patches are permanent, so they go on first, under the ones that are undone below.
  startCapture();
  const server = new ReplayServer(folder);
  const patches = new Patches();
  divertConnections(patches, server);
  const callers = new Callers(patches, () => server.inPipeline);
  divertOpenSockets(patches, server, callers);
  divertOpenSessions(patches, server, callers);
  answerLookups(patches, server);
  refuseDatagrams(patches, server);
  guardProcesses(patches, server);
  bypassFakeSetImmediate(patches);
  // Named imports of Node's modules must see the replacements too.
  syncBuiltinESMExports();
  closed = server;
  return () =>
    server.close().finally(() => {
      closed = undefined;
      patches.undo();
    });
}

/** While `work` runs, the closed network answers from `tape`. Its connections stay open for the next tape. */
export function playTape<T>(tape: Tape, work: () => Promise<T>): Promise<T> {
  if (!closed) throw new Error("The network must be closed first.");
  return closed.play(tape, work);
}

/** undici waits for `setImmediate` before it reuses a connection, and would hang under a test's fake timers. */
function bypassFakeSetImmediate(patches: Patches): void {
  if (String(setImmediate).includes("new Immediate")) return;
  patches.replace(globalThis, "setImmediate", (fake) => (callback, ...args) => {
    if (!calledByHttpClient()) return fake(callback, ...args);
    sleep(1).then(() => callback(...args));
    return fake(() => {});
  });
}
