// Concurrent users, each with a mark, against servers that log what they receive. The log owes nothing to capture.
import { readdirSync, readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { bind, drain, run, stage } from "../../src/entry/record.js";
import { tempDir } from "./project.js";
import { listen } from "./raw-server.js";

const MARK = /mark-[\da-f]{16}/g;
const ANSWER = JSON.stringify({
  data: [{ index: 0, embedding: "AAAAAA==" }],
  choices: [{ message: { content: "Yes" } }],
});

export interface Origins {
  h1: string;
  h2: string;
}
export type Client = (question: string, signal: AbortSignal) => Promise<unknown>;
export type Queue = (job: () => Promise<unknown>) => Promise<unknown>;

function seeded(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1);
  return (below: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** Starts each job in the async context of the one before it, as most hand-made queues do. */
export function unboundQueue(): Queue {
  const waiting = [];
  let busy = false;
  function next() {
    busy = waiting.length > 0;
    waiting.shift()?.();
  }
  return (job) =>
    new Promise((resolve, reject) => {
      waiting.push(() => job().then(resolve, reject).finally(next));
      if (!busy) next();
    });
}

export function boundQueue(): Queue {
  const queue = unboundQueue();
  return (job) => queue(bind(job));
}

export function nodeClients({ h1, h2 }: Origins): Client[] {
  const agent = new http.Agent({ keepAlive: true, maxSockets: 2 });
  const session = http2.connect(h2).on("error", () => {});
  onTestFinished(() => void [agent, session].map((each) => each.destroy()));
  return [
    async (body, signal) => (await fetch(h1, { method: "POST", body, signal })).text(),
    async (question, signal) => (await fetch(`${h1}/${encodeURIComponent(question)}`, { signal })).text(),
    (body, signal) =>
      new Promise((resolve, reject) => {
        const request = http.request(h1, { method: "POST", agent, signal }, (answer) => resolve(text(answer)));
        request.on("error", reject).end(body);
      }),
    (body, signal) => text(session.request({ ":method": "POST" }, { signal }).end(body)),
  ];
}

/** Each request is delayed, and then answered, refused, redirected or cut off. The log counts requests by their mark. */
async function loggingServers(random) {
  const log = new Map<string, number>();
  function handle(request, response) {
    let received = request.url;
    let isLogged = false;
    function note(chunk = "") {
      received += chunk;
      const [mark] = received.match(MARK) ?? [];
      if (mark && !isLogged) log.set(mark, (log.get(mark) ?? 0) + 1);
      isLogged ||= mark !== undefined;
    }
    note();
    request.on("error", () => {}).on("data", note);
    request.on("end", async () => {
      await sleep(random(6));
      const fate = random(12);
      if (response.stream?.destroyed) return;
      if (fate === 0) response.destroy();
      else if (fate === 1) response.writeHead(429, { "retry-after-ms": "1" }).end("{}");
      else if (fate === 2) response.writeHead(307, { location: request.url }).end("moved");
      else if (request.headers["content-type"] === "application/grpc") {
        response.writeHead(200, { "content-type": "application/grpc" }).addTrailers({ "grpc-status": "0" });
        response.end(Buffer.alloc(5));
      } else response.writeHead(200, { "content-type": "application/json" }).end(ANSWER);
    });
  }
  return { log, h1: await listen(http.createServer(handle)), h2: await listen(http2.createServer(handle)) };
}

function readBack(dir: string) {
  const read = (file: string) => readFileSync(join(dir, file), "latin1");
  const records = JSON.parse(read("MANIFEST.json")).chain.map(({ file }) => JSON.parse(read(file)));
  const requests = records.flatMap(({ inputs, stagewire }) =>
    (stagewire.exchanges ?? []).map(({ url, request }) => {
      const file = inputs.find(({ name }) => name === request.body)?.file;
      return url + (file ? read(file) : "");
    }),
  );
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const marks = files.flatMap(
    ({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1").match(MARK) ?? [],
  );
  return { requests, marks: new Set(marks) };
}

interface Scene {
  seed: number;
  users: number;
  clients(origins: Origins): Client[] | Promise<Client[]>;
  queues: Queue[];
  shutsDown?: boolean;
  mayCloseAtOnce?: boolean;
}

/** Plays one scene and checks every run against the log. Gives how many runs are complete. */
export async function witness({ seed, users, clients: connect, queues, shutsDown, mayCloseAtOnce }: Scene) {
  const random = seeded(seed);
  const pick = (list) => list[random(list.length)];
  const { log, ...origins } = await loggingServers(random);
  const clients = await connect(origins);
  const dir = tempDir();
  const direct: Queue = (job) => job();
  const ask = stage("ask", (question: string, send: Client, signal: () => AbortSignal, queue: Queue) =>
    queue(() => send(question, signal())),
  );

  async function user() {
    const mark = `mark-${Array.from({ length: 16 }, () => random(16).toString(16)).join("")}`;
    const steps = Array.from({ length: 1 + random(2) }, () => ({
      send: pick(clients),
      queue: pick([direct, ...queues]),
      queuesTheStage: random(2) === 0,
      patience: random(5) === 0 ? random(8) : 60_000,
      pause: random(3) * 10,
    }));
    // With 0, a job in a closed run's context gets no continuation.
    const closeTimeout = mayCloseAtOnce && random(2) === 0 ? 0 : 60_000;
    await sleep(random(40));
    const { closed } = await run(
      { dir, closeTimeout, optional: [ask], input: `Where is the order of ${mark}?` },
      async (question) => {
        for (const { send, queue, queuesTheStage, patience, pause } of steps) {
          const signal = () => AbortSignal.timeout(patience);
          const attempt = () =>
            queuesTheStage ? queue(() => ask(question, send, signal, direct)) : ask(question, send, signal, queue);
          await attempt()
            .catch(attempt)
            .catch(() => {});
          await sleep(pause);
        }
      },
    );
    return { mark, ...(await closed) };
  }

  const shutdown = shutsDown && sleep(30 + random(60)).then(() => drain({ timeout: 1 }));
  const runs = await Promise.all(Array.from({ length: users }, user));
  await shutdown;
  await drain();

  const complete = runs.filter((each) => each.complete);
  for (const { mark, dir: folder } of complete) {
    const { requests, marks } = readBack(folder);
    const recorded = requests.filter((request) => request.includes(mark)).length;
    expect(recorded, `seed ${seed}: the requests of ${mark}`).toBeGreaterThanOrEqual(log.get(mark) ?? 0);
    expect([...marks], `seed ${seed}: the marks in a complete run`).toEqual([mark]);
  }
  expect(log.size).toBeGreaterThan(users / 2);
  return complete.length;
}
