// The types that callers write against.
import type { ClaimResult, Policy, Trust } from "../../format/index.js";
import type { SignOptions } from "../chain/signature.js";

export interface LabelOptions {
  /** What the value is called in the record. */
  name?: string;
  /** Where the value came from. */
  trust?: Trust;
  /** `true` keeps neither bytes nor digest. `false` keeps them even if they come from something withheld. */
  withhold?: boolean;
}

/** Describes a recorded value: its trust class alone, or an object that can also name or withhold it. */
export type Label = Trust | LabelOptions;

/** How `current().file()` records a file. */
export interface FileOptions extends LabelOptions {
  /** Whether the stage read the file or made it. Default: `"input"`. */
  as?: "input" | "output";
  /** `false` records the digest and length without a copy, as for model weights. */
  keep?: boolean;
}

/** What does a stage's work, such as a model, an index or a library. A receipt must name one. */
export interface Instrument {
  /** Its name, such as `minisearch`. */
  id: string;
  /** Exact, never a moving name such as `latest`. */
  version: string;
  /** What sort of thing it is, such as `retriever`. */
  kind?: string;
  /**
   * The settings that affect its result. They are part of its pin. They are read at each call.
   */
  config?: unknown;
}

/** How a stage's HTTP exchanges are recorded. */
export interface WireOptions {
  /**
   * The trust class of the requests' bodies. Default: the weakest class among the stage's inputs.
   */
  request?: Trust;
  /**
   * The trust class of the responses' bodies. Default: `model-generated` if the result is, else `externally-sourced`.
   */
  response?: Trust;
  /** `true` keeps neither bytes nor digest of the bodies. `false` keeps them even if the stage withholds a value. */
  withhold?: boolean;
  /**
   * Origins that serve frozen data, which a receipt may call and stay a receipt. A receipt that reaches any other
   * origin, itself or through a nested stage, is recorded as a declaration, with the reason.
   */
  snapshots?: string[];
}

export type IsRefusal = (thrown: unknown) => boolean;

/** How the calls of a stage are recorded. */
export type StageOptions = {
  /**
   * Names, labels or withholds each argument, by position. An argument with no label inherits the trust class of an
   * earlier stage's output only if an edge joins the two and all their bytes are equal.
   */
  inputs?: Label[];
  /** Names, labels or withholds the result. */
  output?: Label;
  /** Labels or withholds the stage's HTTP exchanges. */
  wire?: WireOptions;
  /** Which throws are control flow, such as a LangGraph interrupt. They are recorded as `refused`. */
  isRefusal?: IsRefusal;
} & (
  | {
      /** Makes the record a receipt: a promise that the same inputs give the same bytes, which `rederive` tests. */
      rederivable: true;
      /** What does the stage's work, at an exact version. A receipt needs one. */
      instrument: Instrument;
    }
  | {
      /** Left out or `false`, the record declares what happened and promises no repeat. */
      rederivable?: false;
      /** What does the stage's work, at an exact version. */
      instrument?: Instrument;
    }
);

// biome-ignore lint/complexity/noBannedTypes: any stage, whatever its signature
export type StageRef = Function | string;

/** Where a run is kept, what it must hold and what is cut from it. */
export interface RunOptions<In = undefined> {
  /** The store. The run's folder is `<dir>/<id>`. Default: `"runs"`. */
  dir?: string;
  /**
   * Default: a ULID. It has up to 128 of `A-Z a-z 0-9 . _ -`, starts with a letter or digit, and must be new to the
   * store. Names that Windows or a store reserves, such as `CON`, `receipts` or `NAME.tar.br`, are refused.
   */
  id?: string;
  /** Recorded and handed to the function, so that the run can be replayed. */
  input?: In;
  /** Names, labels or withholds `input`. */
  inputLabel?: Label;
  /**
   * Whose run it is, such as `{ tenant, user }`. Kept in the records and erased with them. Unset ones are skipped. A
   * name has no space or `=`. A value may come from a visitor, so none is refused: a number becomes text, and an object
   * becomes `[object]` with a warning. Known secrets and withheld data are cut from a value.
   */
  tags?: Record<string, string | number | null | undefined>;
  /**
   * From `current().ticket()` in another run, which this one then cites and takes its tags from. A bad one only warns.
   * This run's own `tags` replace the ticket's, and `--tag` finds the run by both values.
   */
  ticket?: string | null;
  /** The stages that must run. Without it a run is never complete. */
  stages?: StageRef[];
  /** Stages that the run may skip. */
  optional?: StageRef[];
  /** What a failed write does: fail the call (`fail-closed`, the default), or become a declared gap. */
  policy?: Policy;
  /** Throw on whatever would be listed in `assertions.undeclared`. */
  strict?: boolean;
  /**
   * Cut from all that the run records. A string has 4 to 8,192 characters, and one of 12 or more is also cut from the
   * process's other runs. Unset and empty ones are skipped.
   *
   * A pattern is tried on each string, body and stream, so a slow pattern slows your stages. A number that matches
   * whole is stored as a cut string, unless it is in a list of numbers.
   *
   * Environment variables that are named like credentials need not be listed: they are read as each run starts. A value
   * under 12 characters counts only if it has at least 8 and is not a plain word. Under a doubtful name, such as
   * `JIRA_PROJECT_KEY`, it must look random.
   *
   * Nor need you list the tokens of GitHub, GitLab, Slack, OpenAI, Anthropic, Google, AWS, Stripe, npm, PyPI, Linear,
   * Shopify, SendGrid, 1Password, Vault, Hugging Face, Groq or Pinecone, the addresses of Telegram bots and of Slack
   * and Discord webhooks, or an answer from Vault, Kubernetes or the secret managers of AWS, Google and Azure.
   */
  secrets?: (string | RegExp | undefined)[];
  /**
   * Header and query names whose values are kept, beyond the defaults. A credential is cut even so. The same lists
   * apply to trailers, interim responses and the URL in `location`. Headers such as `etag` and `content-md5` are not
   * kept by default, because they are digests of a body that may have held a secret.
   */
  keep?: {
    /**
     * Names of HTTP headers. These are always kept: accept, accept-charset, accept-encoding, accept-language,
     * accept-ranges, age, allow, alt-svc, cache-control, connection, content-encoding, content-language,
     * content-length, content-location, content-range, content-type, date, expect, expires, host, keep-alive,
     * last-modified, location, pragma, range, retry-after, retry-after-ms, sec-fetch-mode, server,
     * strict-transport-security, te, trailer, transfer-encoding, upgrade, user-agent, vary, via,
     * x-content-type-options, request-id, x-request-id, apim-request-id, x-ms-request-id, x-amz-request-id,
     * x-amzn-requestid, cf-ray, cf-cache-status, traceparent, x-should-retry, x-envoy-upstream-service-time,
     * openai-beta, openai-model, openai-processing-ms, openai-version, anthropic-beta, anthropic-version,
     * x-goog-api-client, x-pinecone-api-version, x-ms-region, ai-language-model-id, ai-model-id, amz-sdk-invocation-id,
     * amz-sdk-request, x-amz-date, x-amz-user-agent, x-amzn-errortype, grpc-encoding, grpc-status, x-elastic-product,
     * x-goog-upload-command, x-goog-upload-header-content-length, x-goog-upload-header-content-type,
     * x-goog-upload-offset, x-goog-upload-protocol, x-goog-upload-status, x-goog-upload-url, HTTP/2's pseudo-fields,
     * the x-stainless and rate-limit families, and Bedrock's token counts, latency and content type.
     */
    headers?: string[];
    /**
     * Names of a URL's query parameters. These are always kept: alt, api-version, api_version, beta, consistency,
     * format, limit, model, offset, order, page, stream, wait.
     */
    query?: string[];
  };
  /** `false` records no SQL, Redis or MCP calls. A stage that makes one then has a boundary. */
  drivers?: boolean;
  /** Gives the data to record for an instance of the application's own classes, or `undefined` for the default. */
  encode?: (value: object) => unknown;
  /** As the option of a stage, for every stage of the run and for its function. */
  isRefusal?: IsRefusal;
  /**
   * Milliseconds to wait for open stages once the function has settled. Default: 120,000. Stages that are still open
   * then become gaps. The wait never keeps the process alive.
   */
  closeTimeout?: number;
  /** Flush each record to the device before its caller goes on, so that it survives a loss of power. */
  durable?: boolean;
  /**
   * Keep the run as one compressed file, `<dir>/<id>.tar.br`, in place of a folder. Its location stays `<dir>/<id>`.
   * `run` does not wait for the compression, but `closed`, `onClose`, `push` and `drain` do. A run with the id
   * `artifacts`, `kept`, `signatures` or `anchors` is always a folder.
   */
  packed?: boolean;
  /** Keep the run packed and encrypted, as `<dir>/<id>.tar.br.age`. It is in clear on this disk until it closes. */
  encrypt?: {
    /** The public keys of age, `age1…`, that may read it. */
    to: readonly string[];
    /** The folder for the run's key, which erasing the run deletes. Default: `<dir>/_keys`. */
    keys?: string;
  };
  /** Signs the chain's head when the run closes. */
  sign?: SignOptions;
  /** Ships the closed run, as `pushTo` of `stagewire/store` does. */
  push?: (run: { id: string; dir: string }) => Promise<unknown>;
  /** Called when the run has closed, also if the function threw. */
  onClose?: (closed: Closed) => void;
}

/** What `run` gives: the function's value, where the run is, and a promise of its closing. */
export interface RunResult<Value> {
  value: Value;
  id: string;
  dir: string;
  /** Never rejects. */
  closed: Promise<Closed>;
}

/** How a run ended. */
export interface Closed {
  id: string;
  dir: string;
  /** `null` if no manifest was written. */
  head: string | null;
  complete: boolean;
  /** The first fault in recording, signing or pushing. Never the application's own error. */
  error?: Error;
}

/** The label of a list of chunks, and the document that they are from. */
export interface ChunkOptions extends LabelOptions {
  /** The document's name, such as its path. A run that later retrieves one of these chunks then has it as a source. */
  document?: string;
}

/** One statement of an answer, and how it fared against the sources. */
export interface Claim {
  /** The statement. */
  text: string;
  /** Whether the source supports it or contradicts it, or it could not be checked. */
  result: ClaimResult;
  /** The source text, and string indices into it. Needed unless the result is `couldn't-check`. */
  parent?: string;
  /** Where the passage begins in `parent`. */
  start?: number;
  /** Where the passage ends in `parent`: the index after its last character. */
  end?: number;
  /** Needed if the result is `couldn't-check`. */
  reason?: string;
}

/**
 * The running stage, for what arguments and result cannot say. Outside a stage, only `runId`, `tag`, `ticket` and
 * `secret` work. Chunks, sets and claims take the stage's output label unless they are given their own. A bad argument,
 * such as a span outside its text, is declared as not recorded, and under `fail-closed` it also throws.
 */
export interface Current {
  /** The run's id; `undefined` outside a run. A later run can cite it with `from({ id })`. */
  readonly runId: string | undefined;
  /**
   * Adds to the run's `tags`. A later value replaces an earlier one. The run can still be found by each value. A tag is
   * on disk as soon as it is set, so a killed run has it too.
   */
  tag(tags: Record<string, string | number | null | undefined>): void;
  /**
   * The run's id and its tags so far, in clear, for the `ticket` of a job's run. `undefined` outside a run. Secrets and
   * withheld data are cut from it. If a server's `tags` function is still waiting for the request's body, this calls it
   * early, without `json`.
   */
  ticket(): string | undefined;
  /** Cuts this from all that the run records, earlier records included, however short it is. Other runs keep it. */
  secret(secret: string | RegExp | null | undefined): void;
  /** Records one more value that the stage used, beside its arguments. */
  input(name: string, value: unknown, label?: Label): void;
  /** Records one more value that the stage made, beside its result. */
  output(name: string, value: unknown, label?: Label): void;
  /**
   * Records a file as it is now, by the digest of its bytes (recipe R1). Await it before you write to a large file.
   * Past 16 MiB the rest is read in the background, and a file that changes meanwhile is declared as not recorded.
   */
  file(path: string, label?: Trust | FileOptions): Promise<void>;
  /**
   * Records pieces of a text by their places in it (recipe R3). `pieces` are the chunks' own texts, or spans of
   * string indices. Calls under one name add to one list, but each `document` has a list of its own.
   */
  chunks(
    name: string,
    text: string,
    pieces: readonly string[] | readonly { start: number; end: number }[],
    label?: Trust | ChunkOptions,
  ): void;
  /** Records a set of items, with a Merkle root over their digests (recipes R4 and R5). */
  set(name: string, items: Iterable<unknown>, label?: Label): void;
  /** Records checked statements, each with its place in a source, and the total for each result. */
  claims(claims: Claim[], label?: Label): void;
  /** Records facts about this call, and the constants that they depend on. Numbers are stored as decimal strings. */
  assert(facts: object, constants?: object): void;
  /**
   * An edge to an earlier result of this run, or a citation of another run by its `id` and, if known, its `head`. With
   * `{ id }` alone, nothing shows that the cited run is unchanged, and `verify` says so. A run's `Closed` value has
   * both.
   *
   * Two kinds of edge are found without this call: `same-object`, where an argument or its direct member is the object
   * that an earlier call returned, and `equal-bytes`, where an argument of at least 32 bytes equals an earlier output.
   */
  from(source: unknown): void;
  /** Declares traffic that cannot be captured, such as a database driver's. The run is then incomplete. */
  boundary(kind: string, note?: string): void;
  /**
   * Keeps the stage open until released. A value given to the release becomes the recorded result. When a response
   * breaks off, the AI SDK calls no callback. So if a held stage's last response breaks off and no request follows
   * within two seconds, the stage is recorded as `never-ended`.
   */
  hold(): Release;
}

/** Ends a stage call that `hold()` has kept open. */
export interface Release {
  /** As a success. `result`, if given, takes the place of what the function returned. */
  (result?: unknown): void;
  /**
   * As a failure: `error` becomes the outcome, as if it had been thrown. The first error counts. If the record was
   * already written, the run declares a gap.
   */
  fail(error: unknown): void;
}
