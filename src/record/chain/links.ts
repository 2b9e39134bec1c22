// Where a run came from. The journal's header holds this until the first record does.
import type { Additions } from "../../format/index.js";

export interface RunLinks {
  /** The run that made its ticket. */
  cites?: string;
  trace?: string;
}

export function addLinks({ cites, trace }: RunLinks, first: Partial<Additions>): void {
  first.trace_id = trace;
  if (cites === undefined) return;
  first.ticket = "true";
  first.cites_by_id = [cites, ...(first.cites_by_id ?? [])];
}
