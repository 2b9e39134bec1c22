import { type AnyManifest, MANIFEST_FILE } from "../../format/index.js";
import { listed, quoted } from "../../util/index.js";
import type { Findings } from "./findings.js";

type Declared = NonNullable<AnyManifest["declared_edges"]>;
type Targets = Map<string, Set<string>>;

/** Another writer's manifest may declare, by stage name, which edges its run can have. */
export function checkDeclaredEdges(declared: Declared, taken: Targets, findings: Findings): void {
  const allowed = targetsOf(declared);
  const refuse = (detail: string): void => findings.fail("edges", "undeclared-edge", detail, MANIFEST_FILE);
  for (const [from, targets] of taken) {
    for (const to of targets) {
      if (!allowed.get(from)?.has(to)) refuse(`the edge from ${quoted(from)} to ${quoted(to)} is not declared`);
    }
  }
  const once = declared.filter(({ from, to, repeats }) => repeats !== "true" && taken.get(from)?.has(to));
  const looping = stagesBehindLoops(targetsOf(once));
  if (looping.length > 0) refuse(`the run loops without "repeats":"true", through or before ${listed(looping)}`);
}

function targetsOf(edges: Declared): Targets {
  const targets: Targets = new Map();
  for (const { from, to } of edges) targets.set(from, (targets.get(from) ?? new Set()).add(to));
  return targets;
}

/** Kahn's algorithm: what is left when every stage without a source has been taken away. */
function stagesBehindLoops(targets: Targets): string[] {
  const sources = new Map<string, number>();
  for (const ends of targets.values()) for (const to of ends) sources.set(to, (sources.get(to) ?? 0) + 1);
  const free = [...targets.keys()].filter((stage) => !sources.has(stage));
  for (const stage of free) {
    for (const to of targets.get(stage) ?? []) {
      const left = (sources.get(to) as number) - 1;
      sources.set(to, left);
      if (left === 0) free.push(to);
    }
  }
  return [...sources].filter(([, left]) => left > 0).map(([stage]) => stage);
}
