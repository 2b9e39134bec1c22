import {
  ADDITIONS_VERSION,
  type Boundary,
  CLOSING_STAGE,
  digestBytes,
  type Outcome,
  VALUE_ENCODING,
} from "../../format/index.js";
import { isoTime, unlessEmpty } from "../../util/index.js";
import type { Draft, OwnAdditions } from "./chain.js";

/** The closing record, which holds what no stage's record does: late gaps and tags, outside calls, the run's own output or error. */
export function closingDraft(
  time: number,
  outcome: Outcome,
  additions: Omit<OwnAdditions, "config">,
  undeclared: string[] = [],
): Draft {
  const now = isoTime(time);
  const boundary = (kind: string, note: string): Boundary[] => [{ kind, name: CLOSING_STAGE, note }];
  return {
    time: { started: now, ended: now },
    instrument: {
      id: CLOSING_STAGE,
      kind: "recorder",
      version: ADDITIONS_VERSION,
      config_digest: digestBytes("{}"),
      rederivable: "false",
      rederivable_note: "it reports how the run ended",
    },
    inputs: [],
    outputs: [],
    assertions: { constants: { value_encoding: VALUE_ENCODING }, undeclared: unlessEmpty(undeclared) },
    outcome,
    boundaries: [
      ...(additions.outside_calls?.some(({ telemetry }) => !telemetry)
        ? boundary("network", "HTTP calls were made that no stage's record holds")
        : []),
      ...(additions.recovered ? boundary("recovered", "the run did not close itself; later work is unknown") : []),
    ],
    additions: { ...additions, config: {} },
  };
}

export function addClosingBoundary(closing: Draft, kind: string, note: string): void {
  closing.boundaries.push({ kind, name: CLOSING_STAGE, note });
}
