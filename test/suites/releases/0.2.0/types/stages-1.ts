import { current, stage } from "stagewire";

const notes = ["Refunds take five days.", "Shipping is free."];

export const retrieve = stage("retrieve", (word: string) => {
  current().input("notes", notes, "operator-authored");
  const hits = notes.filter((note) => note.includes(word));
  current().assert({ hits: hits.length }, { matching: "substring" });
  return hits;
});
