import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { ask, port } from "./shared.js";

createServer(async (request, response) => {
  response.end(request.url === "/chat" ? await ask(await json(request)) : "ok");
}).listen(port, "127.0.0.1");
