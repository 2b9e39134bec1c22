// Where things are in a run's folder, and the names that may go there. See docs/formats.md.
import type { StageId } from "./record.js";

export const RECORD_FORMAT = "stage-receipt/0.3";
export const MANIFEST_FORMAT = "stage-receipt-chain/0.3";
export const SIGNATURE_FORMAT = "stage-receipt-signature/0.1";
export const ANCHOR_FORMAT = "stage-receipt-anchor/0.1";
/** The version of the `stagewire` member. A reader of version 1 would fail a run with drivers' stages. */
export const ADDITIONS_VERSION = "2";

/** Version 2 only adds to version 1, so one set of rules reads both. */
export function isKnownAdditionsVersion(version: unknown): boolean {
  return version === ADDITIONS_VERSION || version === "1";
}

export const MANIFEST_FILE = "MANIFEST.json";
/** Present while a run is open, and after its process was killed. */
export const OPEN_FILE = "OPEN.jsonl";
export const RECORDS_FOLDER = "receipts";
export const ARTIFACTS_FOLDER = "artifacts";
export const KEPT_FOLDER = "kept";
export const SIGNATURES_FOLDER = "signatures";
export const ANCHORS_FOLDER = "anchors";

/**
 * The name of a run's closing record. It is added only if something is left that no stage's record holds: the run's
 * output, a gap, an HTTP call or a throw outside any stage, a late tag, a run with no stage, or a recovery.
 */
export const CLOSING_STAGE = "stagewire.close";

/**
 * The stages that record a driver's calls. Nobody declares them, and like the closing record they are no part of
 * coverage. A Redis stage has the argument `command`, a list that starts with the command's name in capitals. An MCP
 * stage has the argument `params`, and its result is the response's `result`, or `{ error }`.
 */
const DRIVER_STAGES = ["stagewire.sql", "stagewire.redis", "stagewire.mcp"] as const;

export type DriverStage = (typeof DRIVER_STAGES)[number];

export function isDriverStage(name: string): name is DriverStage {
  return (DRIVER_STAGES as readonly string[]).includes(name);
}

/** Whether the recorder made the stage, and not the application. */
export function isBuiltInStage(name: string): boolean {
  return name === CLOSING_STAGE || isDriverStage(name);
}
/** The name of the closing record's output, which is what the run's function returned. */
export const RUN_OUTPUT = "output";

/** The id of a run's continuation, counted from 1. It is derived, so that a reader finds them without a search. */
export function continuationId(first: string, number: number): string {
  return `${first.slice(-112).replace(/^[._-]+/, "")}-later-${number}`;
}

/** An input with this prefix and a node's name is an edge. */
export const EDGE_PREFIX = "receipt:";

export function isEdge(entry: { name: string }): boolean {
  return entry.name.startsWith(EDGE_PREFIX);
}

/** Whether a path in a run or a batch lies among its signatures and anchors, which no digest covers. */
export function isSidePath(path: string): boolean {
  return [SIGNATURES_FOLDER, ANCHORS_FOLDER].includes(path.split("/")[0] ?? "");
}

/** Signatures and anchors are named `1.json`, `2.json` and so on. */
export function isNumberedName(name: string): boolean {
  return /^[1-9]\d{0,8}\.json$/.test(name);
}

export function nodeName(stage: Pick<StageId, "name" | "instance">): string {
  return stage.instance === undefined ? stage.name : `${stage.name}#${stage.instance}`;
}

export function stageOfNode(node: string): string {
  return node.replace(/#\d+$/, "");
}

const PORTABLE = /^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$/;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

/** Whether a name is a safe file name on Linux, macOS and Windows. Run ids and artifact names must be. */
export function isPortableName(name: string): boolean {
  return PORTABLE.test(name) && !name.endsWith(".") && !WINDOWS_DEVICE.test(name);
}

/** A record's file name without its folder and `.json`. Its artifacts lie in a folder of that name. */
export function recordStem(file: string): string {
  return file.slice(file.lastIndexOf("/") + 1, file.endsWith(".json") ? -".json".length : undefined);
}
