// The baseline: what any recorder of the same bytes must do, done plainly. It copies what crosses the socket, serialises
// values, hashes, appends and compresses. It cuts no secret, checks nothing, and nothing can read its files.
import { AsyncLocalStorage } from "node:async_hooks";
import { hash, randomUUID } from "node:crypto";
import { subscribe } from "node:diagnostics_channel";
import { closeSync, openSync, unlinkSync, writeFileSync, writevSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, constants } from "node:zlib";

/** Makes a record about as long as a real one. */
const FILLER = Object.fromEntries(
  Array.from({ length: 60 }, (_, n) => [`member_${n}`, `value ${n} of a record's text`]),
);
const BROTLI = {
  params: { [constants.BROTLI_PARAM_QUALITY]: 2, [constants.BROTLI_PARAM_LGWIN]: 22 },
  chunkSize: 2 ** 17,
};

const calls = new AsyncLocalStorage();
const callOfRequest = new WeakMap();
const exchangeOfSocket = new WeakMap();

subscribe("undici:request:create", ({ request }) => callOfRequest.set(request, calls.getStore()));
subscribe("undici:client:sendHeaders", ({ request, socket }) => {
  if (!exchangeOfSocket.has(socket)) tap(socket);
  const exchange = { sent: [], received: [] };
  exchangeOfSocket.set(socket, exchange);
  callOfRequest.get(request).exchanges.push(exchange);
});

function tap(socket) {
  const { write, push } = socket;
  socket.write = (chunk, ...rest) => {
    exchangeOfSocket.get(socket).sent.push(Buffer.from(chunk));
    return write.call(socket, chunk, ...rest);
  };
  socket.push = (chunk, ...rest) => {
    if (chunk) exchangeOfSocket.get(socket).received.push(chunk);
    return push.call(socket, chunk, ...rest);
  };
}

function commit({ run, args, exchanges }, result) {
  const wire = exchanges.flatMap(({ sent, received }) => [Buffer.concat(sent), Buffer.concat(received)]);
  const files = [args, Buffer.from(result), ...wire];
  const digests = files.map((bytes) => hash("sha256", bytes));
  const record = Buffer.from(JSON.stringify({ prev: run.head, digests, time: new Date(), ...FILLER }));
  const fresh = [...files.filter((_, n) => !run.seen.has(digests[n]) && run.seen.add(digests[n])), record];
  run.head = hash("sha256", record);
  run.written.push(...fresh);
  writevSync(run.file, fresh);
}

/** Commits a value at once, and a stream when it ends. */
function follow(call, value) {
  if (!value?.[Symbol.asyncIterator]) {
    commit(call, JSON.stringify(value));
    return value;
  }
  const [iterator, items] = [value[Symbol.asyncIterator](), []];
  function see(step) {
    if (step.done) commit(call, `[${items.join()}]`);
    else items.push(JSON.stringify(step.value));
    return step;
  }
  return { [Symbol.asyncIterator]: () => ({ next: () => iterator.next().then(see) }) };
}

export function wrap(_name, fn) {
  return (...args) => {
    const call = { run: calls.getStore().run, args: Buffer.from(JSON.stringify(args)), exchanges: [] };
    const result = calls.run(call, fn, ...args);
    return result?.then ? result.then((value) => follow(call, value)) : follow(call, result);
  };
}

export async function trace(work, _steps, dir) {
  const path = join(dir, randomUUID());
  const run = { file: openSync(path, "wx"), seen: new Set(), written: [] };
  await calls.run({ run }, work);
  closeSync(run.file);
  writeFileSync(`${path}.br`, await promisify(brotliCompress)(Buffer.concat(run.written), BROTLI));
  unlinkSync(path);
}
