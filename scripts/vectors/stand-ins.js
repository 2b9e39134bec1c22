// Servers that know just enough of their protocol to answer the calls of `service.js`.
import { once } from "node:events";
import { createServer } from "node:net";

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

const answering = (answer) =>
  listen(createServer((socket) => socket.on("data", (bytes) => socket.write(answer(bytes))).unref()).unref());

function message(type, body = "") {
  const bytes = Buffer.from(`${type}\0\0\0\0${body}`, "latin1");
  bytes.writeInt32BE(bytes.length - 1, 1);
  return bytes;
}

/** Gives every query one row, with the text column `status`. */
export function startPostgres() {
  const ready = message("Z", "I");
  const column = `status\0${"\0".repeat(9)}\x19${"\xff".repeat(6)}\0\0`;
  const row = [message("T", `\0\x01${column}`), message("D", "\0\x01\0\0\0\x07shipped"), message("C", "SELECT 1\0")];
  return answering((bytes) => {
    if (bytes[0] === 0) return Buffer.concat([message("R", "\0\0\0\0"), ready]);
    return Buffer.concat(bytes.includes("S\0\0\0\x04") ? [message("1"), message("2"), ...row, ready] : []);
  });
}

export const startRedis = () => answering((bytes) => (bytes.includes("get") ? "$7\r\nshipped\r\n" : "+OK\r\n"));

export const MCP_SERVER = `require("node:readline").createInterface(process.stdin).on("line", (line) => {
  const result = { content: [{ type: "text", text: "Tomorrow." }] };
  console.log(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, result }));
})`;
