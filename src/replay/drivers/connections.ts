// Tells a database's connection from any other, and leads it to the server for its protocol.
import type { Socket } from "node:net";
import { callStack } from "../network/call-stack.js";
import { servePostgres, speaksPostgres } from "./postgres.js";
import { serveRedis } from "./redis.js";
import { playingTape } from "./tape.js";

const DRIVER_FILE = /[\\/](pg|postgres\d?|ioredis[^\\/]*|@redis[\\/]client)[\\/](lib|src|cjs|built|dist)[\\/]/;

/** Whether a driver is the one that is connecting. In a bundle, only an address that the run used shows that. */
export function isDatabaseConnection(address: string): boolean {
  return DRIVER_FILE.test(callStack(12)) || playingTape()?.expects(address) === true;
}

/** The server for a connection that begins with these bytes, if it is a database's. */
export function databaseServerFor(first: Buffer): ((socket: Socket) => void) | undefined {
  if (/^\*\d+\r\n/.test(first.toString("latin1", 0, 16))) return serveRedis;
  return speaksPostgres(first) ? servePostgres : undefined;
}
