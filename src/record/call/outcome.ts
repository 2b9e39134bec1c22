// What a throw becomes in a record.

import type { FinalExchange } from "../../capture/index.js";
import { type Additions, type Outcome, SHORTENED_MARK, type Withheld } from "../../format/index.js";
import { isPlainObject } from "../../util/index.js";
import type { IsRefusal } from "../api/options.js";
import { isObjectOrFunction, REFUSAL } from "../errors.js";
import { className, dataProperty, hasTag, isProxied, types } from "../value/kinds.js";
import { readableBody } from "./body.js";
import type { CutText } from "./facts.js";
import { navigationOf } from "./navigation.js";

const MAX_TEXT = 8192;
const MAX_CAUSES = 8;
export const WITHHELD_TEXT = "(withheld)";
export const WITHHELD_MESSAGE: Withheld = { side: "error", name: "message", reason: "it may quote withheld data" };

/** Wrapped, since anything can be thrown, even `undefined`. */
export type Thrown = { error: unknown } | undefined;

export interface DescribedError {
  outcome: Outcome;
  error: NonNullable<Additions["error"]>;
  withheld: boolean;
  cut: boolean;
}

/** Where something was thrown. */
interface Site {
  origin: string;
  exchanges: readonly FinalExchange[];
  /** Whether to withhold the error's text, which often quotes the data that it is about. */
  withholdsText: boolean;
  isRefusal?: IsRefusal;
}

/** What has been thrown in one run. */
export class Failures {
  readonly #cutText: CutText;
  readonly #isRefusal: IsRefusal | undefined;
  readonly #byError = new WeakMap<object, DescribedError>();
  readonly #primitives = new Set<unknown>();

  constructor(cutText: CutText, isRefusal: IsRefusal | undefined) {
    this.#cutText = cutText;
    this.#isRefusal = isRefusal;
  }

  has(thrown: unknown): boolean {
    return isObjectOrFunction(thrown) ? this.#byError.has(thrown) : this.#primitives.has(thrown);
  }

  /** An error that passes up through nested stages keeps the outcome that it had where it began. */
  describe(thrown: unknown, site: Site): DescribedError {
    const earlier = isObjectOrFunction(thrown) ? this.#byError.get(thrown) : undefined;
    const wasRefused = earlier?.outcome.class === "refused";
    const refused =
      wasRefused ||
      navigationOf(thrown) !== undefined ||
      quietProperty(thrown, REFUSAL) === true ||
      [site.isRefusal, this.#isRefusal].some((test) => passes(thrown, test));
    const addsNothing = earlier?.withheld || (!site.withholdsText && site.exchanges.length === 0);
    if (earlier && addsNothing && refused === wasRefused) return earlier;
    const withholdsText = site.withholdsText || earlier?.withheld === true;
    const failure = describeFailure(thrown, refused, { ...site, withholdsText }, this.#cutText);
    if (isObjectOrFunction(thrown)) this.#byError.set(thrown, failure);
    else this.#primitives.add(thrown);
    return failure;
  }
}

/** Whether a request was cancelled. A client says so at once, and its transport may hear of it only when it has connected. */
export function isCancellation(thrown: Thrown): boolean {
  const errors = [thrown?.error, quietProperty(thrown?.error, "cause")].filter(isObjectOrFunction);
  const names = errors.flatMap((error) =>
    isProxied(error) ? [] : [textOf(quietProperty(error, "name")), className(error)],
  );
  // gRPC's errors are plain, and their message begins with the status.
  const message = textOf(quietProperty(thrown?.error, "message")) ?? "";
  return /abort|timeout|cancel/i.test(names.join()) || /^(1 CANCELLED|4 DEADLINE_EXCEEDED):/.test(message);
}

function passes(thrown: unknown, isRefusal: IsRefusal | undefined): boolean {
  try {
    return isRefusal?.(thrown) === true;
  } catch {
    return false;
  }
}

function describeFailure(thrown: unknown, refused: boolean, site: Site, cutText: CutText): DescribedError {
  let cut = false;
  function clean(text: string): string {
    const cleaned = cutText(text);
    cut ||= cleaned !== text.toWellFormed();
    return cleaned.length > MAX_TEXT ? `${cleaned.slice(0, MAX_TEXT).toWellFormed()}${SHORTENED_MARK}` : cleaned;
  }
  const prose = (text: string): string => (site.withholdsText ? WITHHELD_TEXT : clean(text));
  const name = clean(
    textOf(quietProperty(thrown, "name")) ?? (types.isNativeError(thrown) ? className(thrown) : typeof thrown),
  );
  const message = prose(textOf(isObjectOrFunction(thrown) ? quietProperty(thrown, "message") : thrown) ?? "");
  const said = message.trim() === "" ? "(no message)" : message;
  const outcome = refused ? ({ class: "refused", reason: said } as const) : errorOutcome();

  function errorOutcome(): Outcome {
    const exchange = exchangeBehind(thrown, site.exchanges);
    const code = textOf(quietProperty(thrown, "code") ?? quietProperty(quietProperty(thrown, "cause"), "code"));
    const body = Buffer.from(readableBody(exchange?.response) ?? []).toString();
    return {
      class: "error",
      status: exchange?.status ?? (code ? clean(code) : name),
      body: body.trim() === "" ? said : prose(body),
      origin: (exchange && URL.parse(exchange.url)?.origin) ?? site.origin,
    };
  }

  const causes = causesOf(thrown, cutText);
  const error = { name, message, cause: causes.length > 0 ? prose(causes.join("; caused by ")) : undefined };
  return { outcome, error, withheld: site.withholdsText, cut };
}

/** A text for each link in the chain of an error's `cause`: a message, or else the plain members of an object. */
function causesOf(thrown: unknown, cutText: CutText): string[] {
  const texts: string[] = [];
  let cause = quietProperty(thrown, "cause");
  for (; cause !== undefined && texts.length < MAX_CAUSES; cause = quietProperty(cause, "cause")) {
    const holder = cause;
    const names = isObjectOrFunction(holder) && isPlainData(holder) ? Object.keys(holder) : ["code"];
    const members = names.flatMap((name) => {
      const text = textOf(quietProperty(holder, name));
      return text === undefined || name === "message" ? [] : `${name}=${cutText(text, name)}`;
    });
    const message = textOf(isObjectOrFunction(holder) ? quietProperty(holder, "message") : holder) ?? [];
    texts.push([message, members].flat().join(" ") || "(no message)");
  }
  return texts;
}

function isPlainData(value: object): boolean {
  return !isProxied(value) && isPlainObject(value);
}

/** The exchange whose status the error names or, if it names none, a last one that failed. */
function exchangeBehind(thrown: unknown, exchanges: readonly FinalExchange[]): FinalExchange | undefined {
  const named =
    quietProperty(thrown, "status") ??
    quietProperty(thrown, "statusCode") ??
    quietProperty(quietProperty(thrown, "response"), "status");
  const isError = (exchange: FinalExchange): boolean => Number(exchange.status) >= 400;
  const last = exchanges.at(-1);
  if (typeof named === "number") return exchanges.findLast((each) => isError(each) && each.status === String(named));
  return last && (isError(last) || last.state === "failed") ? last : undefined;
}

/** Reads a property without running the application's getters. Those of `DOMException` and `Response` are safe to run. */
function quietProperty(holder: unknown, key: PropertyKey): unknown {
  if (!isObjectOrFunction(holder)) return undefined;
  try {
    return hasTag(holder, "DOMException") || hasTag(holder, "Response")
      ? Reflect.get(holder, key)
      : dataProperty(holder, key);
  } catch {
    return undefined;
  }
}

function textOf(value: unknown): string | undefined {
  return value === undefined || value === "" || isObjectOrFunction(value) ? undefined : String(value);
}
