// Checks a run's graph: each node is unique, each edge matches its record, and every reference leads somewhere.
import { type AnyManifest, EDGE_PREFIX, type Edge, type Entry, isEdge, MANIFEST_FILE } from "../../format/index.js";
import { appendTo, counted, listed, quoted } from "../../util/index.js";
import type { ChainCheck, ExaminedRecord, Findings } from "./findings.js";

interface Node {
  name: string;
  stage: string;
  digest: string;
  bytes: number;
  outputs: Digests;
}

/** Entries' digests by name. */
type Digests = Map<string | undefined, string>;

type Sources = Map<string, string[]>;

const digestsOf = (entries: Entry[]): Digests => new Map(entries.map(({ name, digest }) => [name, digest]));

export class GraphCheck implements ChainCheck {
  private readonly nodes = new Map<string, Node>();
  private readonly spellings = new Map<string, string>();
  private readonly calls = new Set<string>();
  private readonly gapNodes = new Set<string>();
  /** The sources of each node. A long agent has a million edges, so none gets an object or a text of its own. */
  private readonly sources: Sources = new Map();
  private readonly stageEdges = new Map<string, Set<string>>();
  /** References to nodes that had no record yet. */
  private readonly awaited: { node: string; as: string; file: string }[] = [];

  /** Without a manifest the run is unclosed, so a record that is referred to may still come. */
  constructor(
    private readonly manifest: AnyManifest | undefined,
    private readonly findings: Findings,
  ) {}

  add(examined: ExaminedRecord): void {
    const { record, node, file, ours, digest, bytes } = examined;
    if (examined.preview) return;
    this.checkNode(examined);
    for (const input of record.inputs) if (isEdge(input)) this.checkEdge(input, examined);
    for (const gap of record.emission.gaps) if (gap.node !== undefined) this.gapNodes.add(gap.node);
    if (ours?.parent !== undefined) this.expect(ours.parent, "its parent", examined);
    if (ours?.edges) this.checkBases(ours.edges, examined);
    if (this.nodes.has(node)) this.findings.fail("nodes", "bad-node", `${quoted(node)} has an earlier record`, file);
    const outputs = digestsOf(ours ? record.outputs : []);
    this.nodes.set(node, { name: node, stage: record.stage.name, digest, bytes, outputs });
  }

  finish(): void {
    const { findings, manifest } = this;
    if (this.nodes.size === 0) return;
    findings.passUnlessFailed("nodes", `${counted(this.nodes.size, "node")}, each with one record`);
    if (manifest) {
      if (manifest.edges) this.checkManifestEdges(manifest.edges);
      if (manifest.declared_edges) checkDeclaredEdges(manifest.declared_edges, this.stageEdges, findings);
    }
    const edges = [...this.sources.values()].reduce((sum, from) => sum + new Set(from).size, 0);
    findings.passUnlessFailed("edges", `${counted(edges, "edge")}, each to the exact bytes of a record`);
    for (const { node, as, file } of this.awaited) {
      if (this.nodes.has(node) || this.gapNodes.has(node)) continue;
      const detail = `${as}, ${quoted(node)}, has neither a record nor a gap`;
      if (manifest) findings.fail("closure", "unresolved-reference", detail, file);
      else findings.cannotCheck("closure", "unclosed", `${detail} yet`, file);
    }
    findings.passUnlessFailed("closure", "all that the records cite from the run is in the run");
  }

  private checkNode({ record, file, ours }: ExaminedRecord): void {
    const { name } = record.stage;
    const bad = (detail: string): void => this.findings.fail("nodes", "bad-node", detail, file);
    if (this.spellings.get(name) !== name) {
      const normal = name.normalize();
      const other = this.spellings.get(normal) ?? name;
      if (name.includes("#")) bad(`the stage name ${quoted(name)} holds "#", which marks an instance`);
      if (other !== name) bad(`${quoted(name)} and ${quoted(other)} differ only by Unicode normalisation`);
      this.spellings.set(normal, other);
    }
    if (ours?.call === undefined) return;
    if (this.calls.has(ours.call)) bad(`an earlier record is also call ${ours.call}`);
    this.calls.add(ours.call);
  }

  private checkEdge(input: Entry, { node, file, record }: ExaminedRecord): void {
    const from = input.name.slice(EDGE_PREFIX.length);
    const source = this.nodes.get(from);
    appendTo(this.sources, node, source?.name ?? from);
    if (!source) {
      this.findings.fail("closure", "unresolved-reference", `${quoted(input.name)} names no earlier record`, file);
    } else if (source.digest !== input.digest || String(source.bytes) !== input.bytes) {
      this.findings.fail("edges", "bad-edge", `${quoted(input.name)} is not that record's digest and length`, file);
    }
    if (source && this.manifest?.declared_edges) {
      this.stageEdges.set(source.stage, (this.stageEdges.get(source.stage) ?? new Set()).add(record.stage.name));
    }
  }

  private checkBases(edges: Edge[], examined: ExaminedRecord): void {
    const inputs = digestsOf(examined.record.inputs);
    for (const edge of edges) {
      if (edge.open) this.expect(edge.from, "the source of an open edge", examined);
      const problem = basisProblem(edge, inputs, this.nodes.get(edge.from));
      if (problem)
        this.findings.fail("edges", "bad-edge", `the edge from ${quoted(edge.from)} ${problem}`, examined.file);
    }
  }

  private expect(node: string, as: string, { file, node: own }: ExaminedRecord): void {
    if (node === own) this.findings.fail("closure", "unresolved-reference", `${as} is the record itself`, file);
    else if (!this.nodes.has(node)) this.awaited.push({ node, as, file });
  }

  private checkManifestEdges(edges: { from: string; to: string }[]): void {
    const stated: Sources = new Map();
    for (const { from, to } of edges) appendTo(stated, to, from);
    const report = (ones: Sources, others: Sources, problem: string): void => {
      const odd = [...ones].flatMap(([to, sources]) => {
        const known = new Set(others.get(to));
        return [...new Set(sources.filter((from) => !known.has(from)))].map((from) => `${from} → ${to}`);
      });
      if (odd.length > 0)
        this.findings.fail("manifest", "manifest-mismatch", `${problem}: ${listed(odd)}`, MANIFEST_FILE);
    };
    report(stated, this.sources, "it lists edges that no record has");
    report(this.sources, stated, "it leaves out edges that the records have");
  }
}

function basisProblem(edge: Edge, inputs: Digests, source: Node | undefined): string | undefined {
  if (!edge.open && !inputs.get(EDGE_PREFIX + edge.from)) return "is not open, yet no input cites that record";
  const input = inputs.get(edge.input);
  if (edge.input !== undefined && input === undefined) return "names an input that the record lacks";
  if (edge.basis !== "equal-bytes" || !source || edge.input === undefined) return undefined;
  const equal = input === source.outputs.get(edge.output);
  return equal ? undefined : "rests on equal bytes, but its input and that output differ";
}

type Declared = NonNullable<AnyManifest["declared_edges"]>;
type Targets = Map<string, Set<string>>;

/** Another writer's manifest may declare, by stage name, which edges its run can have. */
function checkDeclaredEdges(declared: Declared, taken: Targets, findings: Findings): void {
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

/** The stages in a cycle or after one: those that Kahn's topological sort cannot remove. */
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
