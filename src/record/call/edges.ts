import { EDGE_PREFIX, type Edge, type Entry } from "../../format/index.js";
import type { Link, Node } from "../run/lineage.js";
import type { DraftEntry } from "./part.js";

/** A record's edges, and the inputs that cite the records behind them. */
export function edgesOf(
  self: Node,
  parts: readonly DraftEntry[],
  declared: readonly Link[],
): { edges: Edge[]; inputs: Entry[] } {
  const edges: Edge[] = [];
  const cited = new Map<Node, Entry>();

  function add({ source, basis }: Link, part?: DraftEntry): void {
    const { node } = source;
    if (node === self) return;
    // Named only where both ends are listed and, for equal bytes, still equal after any later cut.
    const listed = part?.snapshot && !part.withheld && !source.withheld && source.digest !== "";
    const named = listed && (basis !== "equal-bytes" || (node.record && source.digest === part.snapshot?.digest));
    edges.push({
      from: node.name,
      basis,
      input: named ? part.name : undefined,
      output: named && node.record ? source.output : undefined,
      open: node.record ? undefined : "true",
    });
    if (node.record === undefined) return;
    cited.set(node, {
      name: EDGE_PREFIX + node.name,
      digest: node.record.digest,
      bytes: String(node.record.length),
      media_type: "application/json",
      trust_class: "operator-authored",
      recipe: "R6",
      role: "edge",
    });
  }

  for (const part of parts) for (const link of part.links ?? []) add(link, part);
  for (const link of declared) add(link);
  return { edges, inputs: [...cited.values()] };
}
