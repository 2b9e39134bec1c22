// A pipeline whose second stage breaks its promise to give the same bytes again.
import { stage } from "stagewire";

const receipt = (id) => ({ rederivable: true, instrument: { id, version: "1.0.0" } });
export const split = stage("split", (text) => text.split(" "), receipt("split"));
export const score = stage("score", (words) => ({ words: words.length, luck: Math.random() }), receipt("score"));

export default (text) => score(split(text));
