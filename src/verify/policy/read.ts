// Reads a policy strictly: a member that was passed over would be a control that nobody tested.
import { isDigest, isPlainObject, isSeed, normalizeDigest, TRUST_CLASSES } from "../../format/index.js";
import { messageOf, parseDuration, quoted } from "../../util/index.js";
import { VerifyError } from "../errors.js";
import { type RootFile, rootFileText } from "../provenance/roots.js";
import { parseInstant } from "../provenance/time.js";
import { type AuditPolicy, REQUIREMENTS } from "./policy.js";

const MAX_LENGTH = 2 ** 20;

type Path = (string | number)[];
/** Gives the value in its one spelling, or throws a `Mistake`. */
type Member = (value: unknown, path: Path) => unknown;

class Mistake extends Error {
  constructor(
    readonly path: Path,
    problem: string,
  ) {
    super(`${path.filter((step) => typeof step === "string").join(".") || "the file"} ${problem}`);
  }
}

function scalar(wanted: string, read: (text: string) => unknown): Member {
  return (value, path) => {
    const found = typeof value === "string" && value.trim() !== "" ? read(value.trim()) : undefined;
    if (found) return found;
    throw new Mistake(path, `takes ${wanted}${typeof value === "string" ? `, not ${quoted(value)}` : ""}`);
  };
}

function choice(choices: readonly string[]): Member {
  return scalar(`one of ${choices.join(", ")}`, (text) => choices.find((name) => name === text.toLowerCase()));
}

function listOf(item: Member): Member {
  return (value, path) => {
    if (!Array.isArray(value)) throw new Mistake(path, "takes a list, as in [first, second]");
    return value.map((each, at) => item(each, [...path, at]));
  };
}

function mapOf(memberFor: (key: string, path: Path) => Member): Member {
  return (value, path) => {
    if (!isPlainObject(value)) throw new Mistake(path, "must hold names with their values, as in `name: value`");
    const read = ([key, each]: [string, unknown]) => [key, memberFor(key, [...path, key])(each, [...path, key])];
    return Object.fromEntries(Object.entries(value).map(read));
  };
}

function closed(members: Record<string, Member>): Member {
  return mapOf((key, path) => {
    if (Object.hasOwn(members, key)) return members[key] as Member;
    const names = Object.keys(members).filter((name) => name !== "$schema");
    const meant = names.find((name) => name.toLowerCase() === key.toLowerCase().replace(/[-_ ]/g, ""));
    throw new Mistake(path, `is not a member. ${meant ? `Write ${meant}` : `Choose from: ${names.join(", ")}`}`);
  });
}

const name = scalar("a name", (text) => text);
const duration = scalar("a duration in s, min, h, d, w or y, such as 24h", (text) => parseDuration(text) >= 0 && text);
const moment = scalar("a date, or a time with its zone", (text) => !Number.isNaN(parseInstant(text)) && text);
const head = scalar('a ledger head: "sha256:" and 64 hex digits', (text) => {
  const digest = normalizeDigest(text);
  return isDigest(digest) && digest;
});
const origin = scalar("origins with no path, such as https://api.openai.com", (text) => {
  const bare = text.toLowerCase().replace(/\/$/, "");
  return (
    /^(https?|\*):\/\/[^/?#@\s]+$/.test(bare) &&
    (URL.canParse(bare) ? new URL(bare).origin : bare).replaceAll("%2A", "*")
  );
});

const POLICY = closed({
  $schema: name,
  require: listOf(choice(REQUIREMENTS)),
  boundaries: listOf(name),
  models: listOf(name),
  origins: listOf(origin),
  stages: listOf(name),
  before: mapOf(() => listOf(name)),
  trust: mapOf(() => choice(TRUST_CLASSES)),
  maxWindow: duration,
  minRetention: duration,
  hold: listOf(name),
  extends: head,
  draw: closed({
    seed: scalar("one line of visible text", (text) => isSeed(text) && text),
    count: scalar("a whole number, 1 or more", (text) => /^[1-9]\d{0,14}$/.test(text) && Number(text)),
    head,
    since: moment,
    until: moment,
  }),
});

/** As JSON, a promise, a `File` or a `Map` would be an empty policy, which everything passes. */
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
  try {
    const { $schema, ...policy } = POLICY(document.toJS(), []) as AuditPolicy & { $schema?: string };
    if (parseInstant(policy.draw?.since) >= parseInstant(policy.draw?.until)) {
      throw new Mistake(["draw", "until"], "must be later than draw.since");
    }
    return policy;
  } catch (error) {
    throw refusal(messageOf(error), error instanceof Mistake ? offsetOf(error.path) : undefined);
  }

  /** Of the key or the item at `path`. */
  function offsetOf(path: Path): number | undefined {
    const holder = document.getIn(path.slice(0, -1), true) as { items?: { key?: { value?: unknown } }[] } | undefined;
    const step = path.at(-1);
    const node =
      typeof step === "number" ? holder?.items?.[step] : holder?.items?.find(({ key }) => key?.value === step)?.key;
    return isNode(node) ? node.range?.[0] : path.length > 0 ? offsetOf(path.slice(0, -1)) : 0;
  }
}
