import { EventEmitter } from "node:events";
import { bind, run, stage } from "stagewire";

const answer = stage("answer", (question: string) => question.toUpperCase());
const shared = new EventEmitter();

const running = run({ stages: [answer], input: "Refunds?" }, (question) => {
  return new Promise((resolve) => shared.once("ready", bind(() => resolve(answer(question)))));
});
shared.emit("ready");
console.log((await (await running).closed).complete);
