import { once } from "node:events";
import { createServer } from "node:net";
import { onTestFinished } from "vitest";
import { run } from "../../../src/entry/record.js";
import { tempDir } from "../../support/project.js";

/** Answers each connection with the next of `responses`, as given, and keeps what it received. */
export async function rawServer(...responses: (string | Buffer)[]) {
  const received: Buffer[] = [];
  const server = createServer((socket) => {
    const turn = received.push(Buffer.alloc(0)) - 1;
    socket.on("error", () => {});
    socket.on("data", (data) => {
      received[turn] = Buffer.concat([received[turn]!, data]);
      const text = received[turn].toString("latin1");
      const length = Number(/content-length: (\d+)/i.exec(text)?.[1] ?? 0);
      if (text.includes("\r\n\r\n") && text.length >= text.indexOf("\r\n\r\n") + 4 + length)
        socket.end(responses[turn]!);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as any).port}`, received };
}

export function response(body: string | Buffer, fields: Record<string, string> = {}, status = "200 OK") {
  const all = { "content-type": "application/json", "content-length": Buffer.byteLength(body), ...fields };
  const head = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.concat([
    Buffer.from(`HTTP/1.1 ${status}\r\nconnection: close\r\n${head.join("")}\r\n`),
    Buffer.from(body),
  ]);
}

/** The folder of a closed run of `fn`, whether or not `fn` threw. */
export function recorded(fn: () => unknown, options: object = {}) {
  return new Promise<string>((done) => {
    run({ dir: tempDir(), onClose: ({ dir }) => done(dir), ...options }, fn).catch(() => {});
  });
}
