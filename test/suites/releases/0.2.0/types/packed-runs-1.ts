import { run, stage } from "stagewire";

const answer = stage("answer", (question: string) => question.length);

const { closed } = await run({ id: "first", input: "why?", stages: [answer], packed: true }, answer);
await closed; // runs/first.tar.br is there now
