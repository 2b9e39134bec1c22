import { createServer } from "node:http2";
import { ask, port } from "./shared.js";

createServer()
  .on("stream", (stream, headers) => {
    let body = "";
    stream.on("data", (chunk) => {
      body += chunk;
    });
    stream.on("end", async () => {
      const answer = headers[":path"] === "/chat" ? await ask(JSON.parse(body)) : "ok";
      stream.respond({ ":status": 200 });
      stream.write(answer.slice(0, 1));
      stream.end(answer.slice(1));
    });
  })
  .listen(port, "127.0.0.1");
