import { current, run, stage } from "../../src/entry/record.js";
import { ok, rawServer } from "../support/raw-server.js";

export const REFUNDS = "Refunds take 14 days from the day that we get the parcel. ☂";
export const WRONG = "Refunds take 41 days from the day that we get the parcel. ☂";
export const SHIPPING = "Shipping is free on every order over fifty euros.";
export const LEGAL = "All rights reserved by the company, in every country.";
export const PAYROLL = "The payroll is run on the last Thursday of the month.";

export const split = stage("split", (document: string, text: string) => {
  const pieces = text.split(/(?:\r?\n){2}/).filter(Boolean);
  current().chunks("chunks", text, pieces, { document });
  return pieces;
});

/** A closed run. No other begins in the millisecond in which it ended. */
export async function closedRun(dir: string, fn: (input: any) => unknown, options: object = {}) {
  const closed = await (await run({ dir, ...options }, fn)).closed;
  await new Promise((resolve) => setTimeout(resolve, 2));
  return closed;
}

export const ingest = (dir: string, documents: Record<string, string>, options?: object) =>
  closedRun(dir, () => Object.entries(documents).map(([name, text]) => split(name, text)), options);

export const retrieve = (found: unknown) => stage("retrieve", (_question: string) => found)("how long?");

/** A claim on the first `words` in `parent`. */
export const claim = (parent: string, words: string, result: any = "supported") =>
  stage("check", () => {
    const start = parent.indexOf(words);
    current().claims([{ text: `It says ${words}.`, result, parent, start, end: start + words.length }]);
  })();

/** Gives a function that posts JSON to a server, which answers with `reply`. */
export async function server(reply: unknown) {
  const { origin } = await rawServer(({ send }) => send(ok(Buffer.from(JSON.stringify(reply)))));
  return async (path: string, body: unknown) =>
    (await fetch(origin + path, { method: "POST", body: JSON.stringify(body) })).json() as Promise<any>;
}

/** A stage that asks a chat model, which always gives `answer`. */
export async function model(answer = "Two weeks.") {
  const post = await server({ model: "m", choices: [{ message: { role: "assistant", content: answer } }] });
  return stage("generate", async (content: string) => {
    const reply = await post("/v1/chat/completions", { model: "m", messages: [{ role: "user", content }] });
    return reply.choices[0].message.content;
  });
}
