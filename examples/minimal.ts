// npm run demo:minimal
import { run, stage } from "stagewire";

const notes = ["Refunds take 14 days.", "Shipping is free over 50 euros."];

const search = stage("search", (word: string, texts: string[]) => texts.filter((text) => text.includes(word)), {
  rederivable: true,
  instrument: { id: "substring-search", version: "1.0.0" },
});
const answer = stage("answer", (hits: string[]) => hits[0] ?? "Nothing found.");

const { value, closed } = await run({ stages: [search, answer], input: "Refunds" }, (word) =>
  answer(search(word, notes)),
);

console.log(value);
console.log((await closed).dir); // Check it: npx stagewire verify THAT_FOLDER
