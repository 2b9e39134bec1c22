// A stage's instrument as a record states it.
import { digestBytes, type Json, Placeholder, type Plan, type PlannedStage } from "../../format/index.js";
import type { Secrets } from "../../redact/index.js";
import { fromUtf8, messageOf } from "../../util/index.js";
import type { Definition } from "../api/definition.js";
import { Encoder } from "../value/encoder.js";
import { fromEncoder, recut, type Snapshot } from "../value/snapshot.js";

export type Pin = NonNullable<PlannedStage["pin"]>;

export interface PinnedInstrument {
  id: string;
  kind: string;
  version: string;
  config: Snapshot;
}

const pinnedConfigs = new WeakMap<Pin, Snapshot>();
const lastSeen = new WeakMap<Definition, { encoded: string; pinned: PinnedInstrument }>();

/** A config is the caller's object and may change between calls, so it is read at each. */
export function instrumentOf(definition: Definition, secrets: Secrets): PinnedInstrument {
  const { instrument, name, fn, source = fn } = definition;
  const last = lastSeen.get(definition);
  if (last && instrument?.config === undefined && last.encoded === "{}") return last.pinned;
  const { encoder, encoded } = encodeConfig(instrument?.config ?? {}, secrets);
  if (last?.encoded === encoded && last.pinned.config.searched === secrets.generation) return last.pinned;
  const config = recut(fromEncoder(encoder, encoded), secrets);
  const pinned = {
    id: instrument?.id ?? name,
    kind: instrument?.kind ?? "function",
    version:
      last?.pinned.version ?? instrument?.version ?? `source-${digestBytes(Function.prototype.toString.call(source))}`,
    config,
  };
  lastSeen.set(definition, { encoded, pinned });
  return pinned;
}

function encodeConfig(config: unknown, secrets: Secrets): { encoder: Encoder; encoded: string } {
  const encoder = new Encoder({ secrets });
  try {
    return { encoder, encoded: encoder.encode(config) };
  } catch (error) {
    return encodeConfig(new Placeholder("not-recorded", messageOf(error)), secrets);
  }
}

export function configJson(config: Snapshot): Json {
  return JSON.parse(fromUtf8(config.bytes));
}

export function pinOf(definition: Definition, secrets: Secrets): Pin {
  const { id, version, config } = instrumentOf(definition, secrets);
  const pin: Pin = {
    config_digest: config.digest,
    id,
    rederivable: definition.rederivable ? "true" : "false",
    version,
  };
  pinnedConfigs.set(pin, config);
  return pin;
}

/** The plan, with the secrets that were learned since cut from the settings that it pins. */
export function recutPlan(plan: Plan, secrets: Secrets): Plan {
  const stages = plan.stages.map((stage) => {
    const config = stage.pin && pinnedConfigs.get(stage.pin);
    return stage.pin && config
      ? { ...stage, pin: { ...stage.pin, config_digest: recut(config, secrets).digest } }
      : stage;
  });
  return { ...plan, stages };
}
