// A run's options, checked and with their defaults.
import { randomInt } from "node:crypto";
import { resolve } from "node:path";
import { ulid } from "ulid";
import type { Owner } from "../../capture/index.js";
import type { Encryption } from "../../files/index.js";
import type { Plan, Policy, Tags } from "../../format/index.js";
import { MAX_SECRET_LENGTH, type Secrets } from "../../redact/index.js";
import { pinOf } from "../call/instrument.js";
import { prepareSigner } from "../chain/signature.js";
import { badArgument, misuse, RecordError } from "../errors.js";
import { runId, stageName } from "../names.js";
import { checkTags } from "../run/tags.js";
import { parseTicket, type Ticket } from "../run/ticket.js";
import { MAX_TIMER } from "../timers.js";
import { types } from "../value/kinds.js";
import { checkFlag, checkFunction, checkKeys, checkList, checkMilliseconds, checkText } from "./checks.js";
import { type Definition, storedDefinition } from "./definition.js";
import { encryptionOf } from "./encrypt-option.js";
import { ANY_STAGE } from "./internal.js";
import { checkLabel } from "./labels.js";
import type { LabelOptions, RunOptions, StageRef } from "./options.js";

const DEFAULT_CLOSE_TIMEOUT = 120_000;
const MIN_SECRET_LENGTH = 4;

export const RUN_OPTIONS: (keyof RunOptions)[] = [
  "dir",
  "id",
  "input",
  "inputLabel",
  "tags",
  "ticket",
  "stages",
  "optional",
  "policy",
  "strict",
  "secrets",
  "keep",
  "drivers",
  "encode",
  "isRefusal",
  "closeTimeout",
  "durable",
  "packed",
  "encrypt",
  "sign",
  "push",
  "onClose",
];

export interface Settings extends Pick<RunOptions, "encode" | "isRefusal" | "push" | "onClose"> {
  id: string;
  dir: string;
  policy: Policy;
  strict: boolean;
  drivers: boolean;
  durable: boolean;
  packed: boolean;
  encrypt?: Encryption;
  closeTimeout: number;
  secrets: (string | RegExp)[];
  keep: Owner["keep"];
  inputLabel: LabelOptions;
  tags: Tags;
  ticket?: Ticket;
  declared: string[];
  optional: string[];
  /** The options that the run left at their defaults and that each record lists as undeclared. */
  undeclared: string[];
  /** Whether any declared stage withholds an argument. */
  withholdsArguments: boolean;
  declares(stage: string): boolean;
  plan(secrets: Secrets): Plan;
  sign?: (head: string) => string;
}

export function settingsOf(options: RunOptions<unknown>): Settings {
  checkKeys("run()", options, RUN_OPTIONS);
  const { policy = "fail-closed", closeTimeout = DEFAULT_CLOSE_TIMEOUT } = options;
  if (policy !== "fail-closed" && policy !== "fail-open")
    throw badArgument("policy", '"fail-closed" or "fail-open"', policy);
  checkMilliseconds("closeTimeout", closeTimeout);
  const strict = checkFlag("strict", options.strict) ?? false;
  if (strict && options.policy === undefined) {
    throw new RecordError(
      "undeclared",
      'The run is strict, and names no policy. Give it "fail-closed" or "fail-open".',
    );
  }
  const id = options.id === undefined ? newRunId() : runId(options.id);
  const optional = stagesOf("optional", options.optional);
  const stages = new Map([...stagesOf("stages", options.stages), ...optional]);
  const tags = checkTags("tags", options.tags ?? {});
  const anyStage = ANY_STAGE in options;
  return {
    id,
    dir: resolve(storeFolder(options.dir ?? "runs"), id),
    policy,
    strict,
    drivers: checkFlag("drivers", options.drivers) ?? true,
    durable: checkFlag("durable", options.durable) ?? false,
    packed: checkFlag("packed", options.packed) ?? options.encrypt !== undefined,
    encrypt: encryptionOf(options, id),
    closeTimeout: Math.min(closeTimeout, MAX_TIMER),
    secrets: secretsOf(options.secrets),
    keep: keepOf(options.keep),
    inputLabel: checkLabel("inputLabel", options.inputLabel),
    tags,
    ticket: parseTicket(options.ticket, tags),
    declared: [...stages.keys()],
    optional: [...optional.keys()],
    undeclared: options.policy === undefined ? ["policy"] : [],
    withholdsArguments: [...stages.values()].some((stage) => stage?.inputs.some((label) => label.withhold)),
    declares: (name) => anyStage || stages.has(name),
    plan: (secrets) => ({
      any_stage: anyStage ? "true" : undefined,
      stages: Array.from(stages, ([name, definition]) => ({
        name,
        optional: optional.has(name) ? "true" : undefined,
        pin: definition && pinOf(definition, secrets),
      })),
    }),
    sign: options.sign === undefined ? undefined : prepareSigner(options.sign),
    encode: checkFunction("encode", options.encode),
    isRefusal: checkFunction("isRefusal", options.isRefusal),
    push: checkFunction("push", options.push, 'a function, such as pushTo("s3://bucket") of stagewire/store'),
    onClose: checkFunction("onClose", options.onClose),
  };
}

function storeFolder(given: unknown): string {
  const dir = checkText("dir", given);
  const scheme = /^\s*([a-z][a-z\d+.-]+):\/\//i.exec(dir)?.[1];
  if (scheme === undefined) return dir;
  // The rest of a URL may hold a password.
  throw misuse(
    `dir must be the path of a folder on this machine; got an address that starts with ${scheme}://. ` +
      'To keep runs in a bucket, record to a folder and add push: pushTo("s3://…") of stagewire/store.',
  );
}

/** `randomInt` draws from a pool. The default source asks the system for each of the 16 characters. */
function newRunId(): string {
  return ulid(undefined, () => randomInt(32) / 32);
}

function stagesOf(option: string, refs: StageRef[] | undefined): Map<string, Definition | undefined> {
  return new Map(
    checkList(option, refs).map((ref) => {
      if (typeof ref === "string") return [stageName(ref), undefined];
      const definition = storedDefinition(ref);
      if (definition === undefined)
        throw badArgument(`Each of ${option}`, "a name, or a function that stage() returned", ref);
      return [definition.name, definition];
    }),
  );
}

function secretsOf(given: RunOptions["secrets"]): (string | RegExp)[] {
  // No message here may quote a value.
  if (given !== undefined && !Array.isArray(given)) throw misuse("secrets must be an array of strings and patterns.");
  const secrets = (given ?? []).filter((secret) => secret !== undefined && secret !== "");
  // A key that was read from a file often ends in a line break, which the client then trims.
  return secrets.map((secret) => {
    if (types.isRegExp(secret)) return secret;
    const trimmed = typeof secret === "string" ? secret.trim() : "";
    if (trimmed.length >= MIN_SECRET_LENGTH && trimmed.length <= MAX_SECRET_LENGTH) return trimmed;
    throw misuse(
      `Each of secrets must be a RegExp, or a string of ${MIN_SECRET_LENGTH} to ${MAX_SECRET_LENGTH} characters. Use withhold for anything else.`,
    );
  });
}

function keepOf(keep: RunOptions["keep"] = {}): Owner["keep"] {
  checkKeys("keep", keep, ["headers", "query"]);
  const names = (what: string, list: string[] | undefined): Set<string> =>
    new Set(checkList(what, list).map((name) => checkText(`Each of ${what}`, name).trim().toLowerCase()));
  return { headers: names("keep.headers", keep.headers), query: names("keep.query", keep.query) };
}
