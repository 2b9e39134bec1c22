// Two ordinary services that call a vendor through the real openai client, and the made-up text that they work on.
import { createHash } from "node:crypto";

/** Numbers from 0 to 1, the same in every process. */
export function seeded(seed) {
  let [block, at, blocks] = [undefined, 0, 0];
  return () => {
    if (at % 4096 === 0) block = createHash("shake128", { outputLength: 4096 }).update(`${seed} ${blocks++}`).digest();
    at += 4;
    return block.readUInt32LE((at - 4) % 4096) / 2 ** 32;
  };
}

const LETTERS = "eeeeeeetttaaoooiinnsshrrdlucmfwypvbg";
const spell = seeded("vocabulary");
const VOCABULARY = Array.from({ length: 8000 }, () =>
  Array.from({ length: 2 + spell() * 8 }, () => LETTERS[Math.floor(spell() * LETTERS.length)]).join(""),
);

/** Words by Zipf's law, so that the text compresses about as prose does. */
export function prose(random, words) {
  return Array.from({ length: words }, () => VOCABULARY[Math.floor(VOCABULARY.length ** random()) - 1]).join(" ");
}

const MODEL = "stand-in";

/** Each gives its steps, made with `wrap`, and a function that answers one question. */
export function services(wrap, openai) {
  const random = seeded("library");
  const library = Array.from({ length: 2000 }, (_, number) => ({ id: `passage-${number}`, text: prose(random, 230) }));
  const lookUp = (count) => Array.from({ length: count }, () => library[Math.floor(random() * library.length)]);
  return { rag: () => rag(wrap, openai, lookUp), agent: (turns = 30) => agent(wrap, openai, lookUp, turns) };
}

/** An embedding of 1,536 numbers, 20 passages, a prompt of 30 KB, and an answer streamed in 300 events. */
function rag(wrap, openai, lookUp) {
  const embed = wrap("embed", async (question) => {
    const { data } = await openai.embeddings.create({ model: MODEL, input: question });
    return data[0].embedding;
  });
  const retrieve = wrap("retrieve", (vector) => lookUp(20).map((found, rank) => ({ ...found, score: vector[rank] })));
  const assemble = wrap("assemble", (question, found) => [...found.map(({ text }) => text), question].join("\n\n"));
  const generate = wrap("generate", (prompt) =>
    openai.chat.completions.create({ model: MODEL, stream: true, messages: [{ role: "user", content: prompt }] }),
  );
  async function answer(question) {
    const prompt = await assemble(question, await retrieve(await embed(question)));
    const words = [];
    for await (const { choices } of await generate(prompt)) words.push(choices[0].delta.content);
    return words.join("");
  }
  return { steps: [embed, retrieve, assemble, generate], answer };
}

/** Each turn sends the whole history, and adds the model's message and a tool's result of 2 KB to it. */
function agent(wrap, openai, lookUp, turns) {
  const model = wrap("model", async (messages) => {
    const { choices } = await openai.chat.completions.create({ model: MODEL, messages });
    return choices[0].message;
  });
  const tool = wrap("tool", async (_arguments) => {
    const [first, second] = lookUp(2);
    return `${first.text} ${second.text}`.slice(0, 2048);
  });
  async function answer(question) {
    const history = [{ role: "user", content: question }];
    for (let turn = 1; turn <= turns; turn++) {
      const message = await model(history);
      const [call] = message.tool_calls;
      const content = await tool(JSON.parse(call.function.arguments));
      history.push(message, { role: "tool", tool_call_id: call.id, content });
    }
    return history.at(-2).content;
  }
  return { steps: [model, tool], answer };
}
