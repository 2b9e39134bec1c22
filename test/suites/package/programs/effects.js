// Prints the names of whatever importing one module changes in the process.
import channels from "node:diagnostics_channel";
import { readdirSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net from "node:net";
import tls from "node:tls";

const WATCHED = {
  globalThis,
  process,
  env: process.env,
  console,
  Error,
  Promise,
  http,
  https,
  http2,
  net,
  tls,
  ...Object.fromEntries(
    [Object, Array, Promise, ReadableStream, net.Socket, http.Agent, http.ClientRequest, http.OutgoingMessage].map(
      (type) => [`${type.name}.prototype`, type.prototype],
    ),
  ),
};
const CHANNELS = [
  "undici:request:create",
  "undici:client:sendHeaders",
  "http.client.request.start",
  "net.client.socket",
];

function snapshot() {
  const state = new Map([["files", readdirSync(".").join()]]);
  for (const [name, object] of Object.entries(WATCHED)) {
    for (const key of Reflect.ownKeys(object)) {
      const { value, get } = Object.getOwnPropertyDescriptor(object, key);
      state.set(`${name}.${String(key)}`, get ?? value);
    }
  }
  for (const event of process.eventNames()) state.set(`listeners of ${String(event)}`, process.listenerCount(event));
  for (const channel of CHANNELS) state.set(channel, channels.hasSubscribers(channel));
  // Promises carry symbols once any async hook is on.
  state.set("async hooks", Object.getOwnPropertySymbols(Promise.resolve()).length);
  return state;
}

// Node defines some globals on their first use, which is no doing of the package's.
for (const key of Object.getOwnPropertyNames(globalThis)) globalThis[key];
await import("node:crypto");
snapshot();
const before = snapshot();
await import(process.argv[2]);
const after = snapshot();
const keys = new Set([...before.keys(), ...after.keys()]);
console.log(JSON.stringify([...keys].filter((key) => !Object.is(before.get(key), after.get(key)))));
