// Reads a policy strictly. If a misspelt rule were ignored, the auditor would believe that it had been checked.
import {
  closedObject,
  isDigest,
  isSeed,
  listOf,
  type Misfit,
  mapOf,
  normalizeDigest,
  optional,
  type Shape,
  satisfying,
  TRUST_CLASSES,
} from "../../format/index.js";
import { isPlainObject, messageOf, parseDuration, quoted } from "../../util/index.js";
import { VerifyError } from "../errors.js";
import { type RootFile, rootFileText } from "../provenance/roots.js";
import { parseInstant } from "../provenance/time.js";
import { type AuditPolicy, REQUIREMENTS } from "./policy.js";

const MAX_LENGTH = 2 ** 20;

/** YAML is read with every scalar as text. White space around the text is ignored. */
function scalar(wanted: string, accepts: (text: string) => boolean): Shape {
  return satisfying(wanted, (value) => typeof value === "string" && value.trim() !== "" && accepts(value.trim()));
}

function choice(choices: readonly string[]): Shape {
  return scalar(`one of ${choices.join(", ")}`, (text) => choices.includes(text.toLowerCase()));
}

const name = scalar("a name", () => true);
/** YAML keeps curly quotes as part of the text, which would then match nothing and fail a sound run. */
const literal =
  (wanted: string): Shape =>
  (value, unexamined) =>
    scalar(wanted, () => true)(value, unexamined) ??
    scalar("straight quotes or none", (text) => !/^[“”„‘’«]|[“”‘’»]$/.test(text))(value, unexamined);
const duration = scalar("a duration in s, min, h, d, w or y, such as 24h", (text) => parseDuration(text) >= 0);
const moment = scalar("a date, or a time with its zone", (text) => !Number.isNaN(parseInstant(text)));
const head = scalar('a ledger head: "sha256:" and 64 hex digits', (text) => isDigest(normalizeDigest(text)));
const origin = scalar("origins with no path, such as https://api.openai.com", (text) =>
  /^((https?|tcp|udp|postgres(ql)?|rediss?|\*):\/\/[^/?#@\s]+\/?|unix:.+)$/.test(text.toLowerCase()),
);

const DRAW = closedObject({
  seed: optional(scalar("one line of visible text", isSeed)),
  count: optional(scalar("a whole number, 1 or more", (text) => /^[1-9]\d{0,14}$/.test(text))),
  head: optional(head),
  since: optional(moment),
  until: optional(moment),
});

const LONG_APPROVAL = closedObject({
  stage: name,
  same: optional(listOf(name)),
  result: optional(mapOf(() => literal("one value, such as allow or true"))),
});
const approval: Shape = (value, unexamined) => (isPlainObject(value) ? LONG_APPROVAL : name)(value, unexamined);

const POLICY = closedObject({
  $schema: optional(name),
  require: optional(listOf(choice(REQUIREMENTS))),
  boundaries: optional(listOf(name)),
  models: optional(listOf(literal("a name"))),
  origins: optional(listOf(origin)),
  stages: optional(listOf(name)),
  before: optional(mapOf(() => listOf(approval))),
  trust: optional(mapOf(() => choice(TRUST_CLASSES))),
  neverCopied: optional(mapOf(() => listOf(name))),
  maxWindow: optional(duration),
  minRetention: optional(duration),
  hold: optional(listOf(name)),
  extends: optional(head),
  draw: optional(DRAW),
});

/** Says what is wrong in words for someone who types YAML. */
function describeMistake({ path, wanted, found, allowed }: Misfit): string {
  const member = path.filter((step) => typeof step === "string").join(".") || "the file";
  if (allowed) {
    const names = allowed.filter((known) => known !== "$schema");
    const typed = String(path.at(-1)).toLowerCase();
    const meant = names.find((known) => known.toLowerCase() === typed.replace(/[-_ ]/g, ""));
    return `${member} is not a member. ${meant ? `Write ${meant}` : `Choose from: ${names.join(", ")}`}`;
  }
  if (wanted === "a list") return `${member} takes a list, as in [first, second]`;
  if (wanted === "an object") return `${member} must hold names with their values, as in \`name: value\``;
  return `${member} takes ${wanted}${typeof found === "string" ? `, not ${quoted(found)}` : ""}`;
}

/** Gives each value of a valid policy the one spelling that the rules compare. `path` is like `.draw.head`. */
function normalized(value: unknown, path = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => normalized(item, path));
  if (isPlainObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, held]) => [key, normalized(held, `${path}.${key}`)]));
  }
  const text = String(value).trim();
  if (path === ".require" || path.startsWith(".trust.")) return text.toLowerCase();
  if (path === ".extends" || path === ".draw.head") return normalizeDigest(text);
  if (path === ".draw.count") return Number(text);
  return path === ".origins" ? normalizeOrigin(text) : text;
}

function normalizeOrigin(text: string): string {
  const bare = text.toLowerCase().replace(/\/$/, "");
  // A record names a database by one scheme, whether or not TLS was used, and always with its port.
  if (/^postgres|^redis/.test(bare)) {
    const peer = bare.replace(/^(postgres|redis)\w*/, "$1");
    return /:\d+$|\*$/.test(peer) ? peer : `${peer}:${peer.startsWith("redis") ? 6379 : 5432}`;
  }
  return (bare.startsWith("http") && URL.canParse(bare) ? new URL(bare).origin : bare).replaceAll("%2A", "*");
}

/** A replacer for `JSON.stringify`, which would turn a promise, a `File` or a `Map` into an empty policy. */
function onlyData(_: string, value: unknown): unknown {
  if (Object(value) !== value || Array.isArray(value) || isPlainObject(value)) return value;
  throw new Error(`it must be text, bytes or plain data, and not ${Object.prototype.toString.call(value)}`);
}

/**
 * Reads and checks a policy: the content of a YAML or JSON file, or an object. Throws a `VerifyError` with the code
 * `bad-policy`, which names the line of a mistake.
 */
export async function readPolicy(source: AuditPolicy | RootFile): Promise<AuditPolicy> {
  const { isAlias, isNode, isScalar, LineCounter, parseDocument, visit } = await import("yaml");
  const isFile = typeof source === "string" || ArrayBuffer.isView(source);
  const lineCounter = new LineCounter();
  const refusal = (problem: string, offset?: number): VerifyError => {
    const line = isFile && offset !== undefined ? `line ${lineCounter.linePos(offset).line}: ` : "";
    return new VerifyError("bad-policy", `Not a policy: ${line}${problem}.`);
  };
  let text: string;
  try {
    // Text that is pasted from a web page has no-break spaces.
    text = isFile
      ? rootFileText(source).replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ")
      : JSON.stringify(source, onlyData);
  } catch (error) {
    throw refusal(messageOf(error));
  }
  if (text.length > MAX_LENGTH) throw refusal(`it is longer than the limit of ${MAX_LENGTH} characters`);

  // Every scalar stays text, so that the seed 007 and the model 4.10 keep their digits.
  const document = parseDocument(text, { schema: "failsafe", lineCounter, prettyErrors: false, stringKeys: true });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault?.code === "MULTIPLE_DOCS") throw refusal("it holds more than one document", fault.pos[0]);
  if (fault) throw refusal(fault.message, fault.pos[0]);
  if (document.contents === null) throw refusal("it is empty");
  if (isScalar(document.contents)) {
    throw refusal("it holds no `name: value`. In code, give the file's content, not its path", 0);
  }
  visit(document, (_, node) => {
    if (!isAlias(node) || node.resolve(document)) return;
    throw refusal("put quotes around a pattern that starts with *", node.range?.[0]);
  });
  let data: unknown;
  try {
    data = document.toJS();
  } catch (error) {
    throw refusal(messageOf(error));
  }
  const misfit = POLICY(data, new Set());
  if (misfit) throw refusal(describeMistake(misfit), offsetOf(misfit.path));
  const { $schema, ...policy } = normalized(data) as AuditPolicy & { $schema?: string };
  if (parseInstant(policy.draw?.since) >= parseInstant(policy.draw?.until)) {
    throw refusal("draw.until must be later than draw.since", offsetOf(["draw", "until"]));
  }
  return policy;

  /** Where the key or the list item at `path` starts in the text. */
  function offsetOf(path: Misfit["path"]): number | undefined {
    const holder = document.getIn(path.slice(0, -1), true) as { items?: { key?: { value?: unknown } }[] } | undefined;
    const step = path.at(-1);
    const node =
      typeof step === "number" ? holder?.items?.[step] : holder?.items?.find(({ key }) => key?.value === step)?.key;
    return isNode(node) ? node.range?.[0] : path.length > 0 ? offsetOf(path.slice(0, -1)) : 0;
  }
}
