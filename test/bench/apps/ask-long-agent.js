// Usage: node ask-long-agent.js [STORE]. Without a store, nothing is recorded.
import assert from "node:assert/strict";
import { run } from "stagewire";
import { markOf } from "../payloads.js";
import { answer, steps } from "./long-agent.js";

const [dir, input] = [process.argv[2], `Where is my order? ${markOf("in", 0)}`];
if (dir) assert.ifError((await (await run({ dir, stages: steps, input, packed: true }, answer)).closed).error);
else await answer(input);
