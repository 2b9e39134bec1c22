import { type Entry, isEdge } from "../../format/index.js";
import { counted, quoted } from "../../util/index.js";
import { pass } from "../report.js";
import type { ChainCheck, ExaminedRecord, Findings } from "./findings.js";

/** Lists where bytes entered from outside the chain: inputs that no earlier stage produced, and HTTP responses. */
export function sourcesCheck(findings: Findings): ChainCheck {
  const produced = new Set<string>();
  // Repeats of a stage share a row.
  const entered = new Map<string, { stage: string; what: string; trust: string; bytes: number; times: number }>();

  function enter(stage: string, what: string, entry: Entry): void {
    const key = `${stage}\n${what}\n${entry.trust_class}`;
    const source = entered.get(key) ?? { stage, what, trust: entry.trust_class, bytes: 0, times: 0 };
    if (source.times++ === 0) entered.set(key, source);
    source.bytes += Number(entry.bytes);
  }

  function addResponses({ record, ours }: ExaminedRecord): void {
    const outputs = new Map(record.outputs.map((output) => [output.name, output]));
    for (const { response, url } of ours?.exchanges ?? []) {
      const body = response?.body === undefined ? undefined : outputs.get(response.body);
      if (body) enter(record.stage.name, `response from ${/^[^/]*\/\/[^/?]*/.exec(url)?.[0] ?? url}`, body);
    }
  }

  return {
    add(examined) {
      const { record, ours } = examined;
      const alongEdges = ours?.edges && new Set(ours.edges.map((edge) => edge.input));
      for (const input of record.inputs) {
        if (produced.has(input.digest) || isEdge(input)) continue;
        if (ours && (input.role === "request" || alongEdges?.has(input.name))) continue;
        enter(record.stage.name, `input ${ours && input.role === "file" ? "file" : input.name}`, input);
      }
      if (ours?.exchanges) addResponses(examined);
      for (const output of record.outputs) produced.add(output.digest);
    },
    finish() {
      for (const { stage, what, trust, bytes, times } of entered.values()) {
        const size = `${counted(bytes, "byte")}${times > 1 ? ` in ${times} values` : ""}`;
        findings.rows.push(pass("sources", `${quoted(stage)}: ${quoted(what).slice(1, -1)} (${trust}, ${size})`));
      }
    },
  };
}
