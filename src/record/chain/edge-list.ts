// The edges that a run's manifest lists. Each turn of an agent takes every earlier result, so 1,000 turns have a million.
import { EDGE_PREFIX } from "../../format/index.js";

export class EdgeList {
  /** The sources of each node that has any. */
  readonly #sources: { to: string; from: string[] }[] = [];
  /** One string for each source, by the name of the input that cites it. */
  readonly #nodes = new Map<string, string>();

  add(inputName: string, to: string): void {
    const from = this.#nodes.get(inputName) ?? inputName.slice(EDGE_PREFIX.length);
    this.#nodes.set(inputName, from);
    const last = this.#sources.at(-1);
    if (last?.to === to) last.from.push(from);
    else this.#sources.push({ to, from: [from] });
  }

  /** The JSON of `manifest`, with these edges in its empty list. They are never all objects, or one text, at once. */
  placedIn(manifest: { edges: never[] }): Buffer {
    const text = JSON.stringify(manifest);
    const at = text.indexOf(OPENING) + OPENING.length;
    const lists = this.#sources.map(({ to, from }, i) => {
      const list = JSON.stringify(from.map((each) => ({ from: each, to }))).slice(1, -1);
      return Buffer.from(i === 0 ? list : `,${list}`);
    });
    return Buffer.concat([Buffer.from(text.slice(0, at)), ...lists, Buffer.from(text.slice(at))]);
  }
}

/** No string of a JSON text can hold this, since its quotes would be escaped. */
const OPENING = ',"edges":[';
