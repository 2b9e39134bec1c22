import { run, stage } from "stagewire";

const lookUp = stage("look-up", async (url: string) => (await fetch(url)).text(), {
  output: "externally-sourced",
});

export async function recordLookUp(url: string) {
  // Keep the values of one more header and one more query parameter.
  const keep = { headers: ["x-index-version"], query: ["q"] };
  return run({ stages: [lookUp], keep }, () => lookUp(url));
}
