// Small stand-ins for MySQL and MongoDB, and an echo over WebSocket, in a process of their own. Sends their ports.
import { once } from "node:events";
import net from "node:net";
import { BSON } from "mongodb";
import mysql from "mysql2";
import { WebSocketServer } from "ws";

const sql = mysql.createServer((connection) => {
  const ok = () => {
    connection.writeOk();
    connection.sequenceId = 0;
  };
  connection.on("error", () => {}).on("query", ok);
  connection.serverHandshake({
    protocolVersion: 10,
    serverVersion: "8.0.0",
    connectionId: 1,
    statusFlags: 2,
    characterSet: 8,
    capabilityFlags: 0xf7ff,
    authCallback: (_, accept) => {
      accept(null);
      connection.sequenceId = 0;
    },
  });
})._server;

const OP_QUERY = 2004;
const mongo = net.createServer((socket) => {
  const document = BSON.serialize({ ok: 1, ismaster: true, helloOk: true, minWireVersion: 0, maxWireVersion: 21 });
  socket.on("error", () => {});
  socket.on("data", (request) => {
    const isLegacy = request.readInt32LE(12) === OP_QUERY;
    const head = Buffer.alloc(isLegacy ? 36 : 21);
    head.writeInt32LE(head.length + document.length, 0);
    head.writeInt32LE(request.readInt32LE(4), 8);
    head.writeInt32LE(isLegacy ? 1 : 2013, 12);
    if (isLegacy) head.writeInt32LE(1, 32);
    socket.write(Buffer.concat([head, document]));
  });
});

const echo = new WebSocketServer({ host: "127.0.0.1", port: 0 });
echo.on("connection", (socket) => socket.on("error", () => {}).on("message", (data) => socket.send(String(data))));
const sink = net.createServer((socket) => socket.on("error", () => {}).resume());

const servers = { sql, mongo, echo, sink };
for (const server of [sql, mongo, sink]) server.listen(0, "127.0.0.1");
await Promise.all(Object.values(servers).map((server) => once(server, "listening")));
process.send(Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, server.address().port])));
process.on("disconnect", () => process.exit());
