import http from "node:http";
import { expect, test } from "vitest";
import { head, ok, rawServer } from "../support/raw-server.js";
import { nodeRequest, TRANSPORTS, viaNodeHttp } from "./clients.js";
import { expectOwnCalls } from "./crowd.js";
import { capture } from "./owner.js";

test.each(TRANSPORTS)("$transport: calls on warm sockets go to their own stages", async ({ call }) => {
  const server = await rawServer(({ send, path }) => send(ok(path)));
  for (const _round of ["cold", "warm"]) await expectOwnCalls(60, (path) => call(server.origin + path));
});

test.each([
  ["kept alive", []],
  ["closed after each call", ["Connection: close"]],
])("node:http: calls that queue for two sockets, %s, go to their own stages", async (_name, fields) => {
  const server = await rawServer(({ send, path }) => send(ok(path, ...fields)));
  const agent = new http.Agent({ keepAlive: true, maxSockets: 2 });
  await expectOwnCalls(200, (path) => viaNodeHttp(server.origin + path, { agent }));
});

test("node:http: a call made in the callback of a queued one goes to the same stage", async () => {
  const server = await rawServer(({ send, path }) => send(ok(path, "Connection: close")));
  const agent = new http.Agent({ maxSockets: 1 });
  const twice = (path: string) =>
    new Promise((done) =>
      http.get(server.origin + path, { agent }, (response) => {
        response.resume();
        done(viaNodeHttp(server.origin + path, { agent }));
      }),
    );
  await expectOwnCalls(20, twice, 2);
});

test("node:http: a call that is aborted in the queue is an attempt, and takes nothing of the next", async () => {
  const server = await rawServer(({ send }) => send(head("204 No Content")));
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  const { exchanges } = await capture(() =>
    Promise.allSettled(
      [undefined, AbortSignal.abort(), undefined].map(async (signal, i) =>
        (await nodeRequest(`${server.origin}/${i}`, { agent, signal })).resume(),
      ),
    ),
  );
  expect(exchanges.map(({ state }) => state)).toEqual(["complete", "failed", "complete"]);
  expect(exchanges[1].request.head_form).toBe("decoded-fields");
});
