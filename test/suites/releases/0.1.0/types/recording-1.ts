import { run, stage } from "stagewire";

const notes = ["Refunds take five days.", "Shipping is free."];

const retrieve = stage("retrieve", (word: string, texts: string[]) => texts.filter((text) => text.includes(word)), {
  rederivable: true,
  instrument: { id: "substring", version: "1.0.0", kind: "retriever" },
  inputs: [{ name: "word", trust: "externally-sourced" }, "operator-authored"],
  output: "operator-authored",
});

const { value, dir, closed } = await run({ stages: [retrieve], input: "Refunds" }, (word) => retrieve(word, notes));
console.log(value, dir, (await closed).complete);
