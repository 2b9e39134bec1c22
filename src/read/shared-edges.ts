// Each turn of an agent has an edge from every earlier call, so the records of 1,000 turns hold a million edges, of
// which only 2,000 differ. Records that are read together share one object for each.
import type { StageRecord } from "../format/index.js";

export class SharedEdges {
  /** The latest of each, by the node that it comes from. */
  readonly #inputs = new Map<string, object>();
  readonly #bases = new Map<string, object>();

  /** Changes `record` in place, to an equal one. */
  shareIn({ inputs, stagewire }: StageRecord): void {
    for (const [i, input] of inputs.entries())
      if (input.role === "edge") inputs[i] = shared(this.#inputs, input.name, input);
    const edges = stagewire?.edges ?? [];
    for (const [i, edge] of edges.entries()) edges[i] = shared(this.#bases, edge.from, edge);
  }
}

function shared<Item extends object>(known: Map<string, object>, key: string, item: Item): Item {
  const earlier = known.get(key) as Item | undefined;
  const members = Object.keys(item) as (keyof Item)[];
  const isEqual =
    earlier && Object.keys(earlier).length === members.length && members.every((name) => earlier[name] === item[name]);
  if (isEqual) return earlier;
  known.set(key, item);
  return item;
}

/** The text of a manifest without the edges that stagewire wrote there, so that parsing it makes no object for each. */
export function withoutEdges(manifest: string): string {
  const opening = /,"edges":\[/.exec(manifest);
  if (!opening) return manifest;
  const edge = /\{"from":"[^"\\]*","to":"[^"\\]*"\},?/y;
  const start = opening.index + opening[0].length;
  let end = start;
  for (edge.lastIndex = start; edge.test(manifest); ) end = edge.lastIndex;
  return manifest.slice(0, start) + manifest.slice(end);
}
