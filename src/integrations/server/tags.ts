// `tags` as a function of the request.
import { contentCodings, decodeContent } from "../../format/index.js";
import { type RequestHead, type RunOptions, warn } from "../../record/index.js";
import { messageOf } from "../../util/index.js";

/** What a `tags` function is given. */
export interface TaggedRequest {
  /** Such as `POST`. */
  method: string;
  /** With its scheme and host. */
  url: string;
  /** By their names in lower case, with nothing cut. */
  headers: Record<string, string | undefined>;
  /** The body, if it is JSON. It comes from a visitor, so it may have any shape. */
  // biome-ignore lint/suspicious/noExplicitAny: as `JSON.parse` gives it
  json: any;
}

export type TagsOf = (request: TaggedRequest) => RunOptions["tags"];

const MAX_JSON_BYTES = 32 * 2 ** 20;
/** Many clients send JSON under another media type, so the body's first character decides. */
const MAY_BE_JSON = /^\s*(?:[[{]|$)/;

const warned = new WeakSet<TagsOf>();

/** Calls the function as soon as the body is whole or is known to be no JSON. No method throws. */
export class RequestTagger {
  readonly #tagsOf: TagsOf;
  readonly #request: Omit<TaggedRequest, "json">;
  readonly #tag: (tags: NonNullable<RunOptions["tags"]>) => void;
  /** Unset once the function has been called. */
  #chunks: Buffer[] | undefined = [];
  #length = 0;

  constructor(
    tagsOf: TagsOf,
    { method, url, fields }: RequestHead,
    tag: (tags: NonNullable<RunOptions["tags"]>) => void,
  ) {
    const headers: TaggedRequest["headers"] = Object.create(null);
    for (const [spelled, value] of fields) {
      const name = spelled.toLowerCase();
      headers[name] = name in headers ? `${headers[name]}${name === "cookie" ? ";" : ","} ${value}` : value;
    }
    this.#tagsOf = tagsOf;
    this.#request = { method, url, headers };
    this.#tag = tag;
    if (method === "GET" || method === "HEAD") this.finish();
  }

  add(bytes: Uint8Array): void {
    if (!this.#chunks) return;
    const isFirst = this.#length === 0;
    this.#length += bytes.length;
    const copy = Buffer.from(bytes);
    const isCoded = contentCodings(this.#request.headers["content-encoding"]).length > 0;
    const isOther = isFirst && !isCoded && !MAY_BE_JSON.test(copy.toString("utf8", 0, 256));
    if (isOther || this.#length > MAX_JSON_BYTES) this.finishWith(undefined);
    else this.#chunks.push(copy);
  }

  finish(): void {
    if (this.#chunks) this.finishWith(this.#parse(this.#chunks));
  }

  finishWith(json: unknown): void {
    if (!this.#chunks) return;
    this.#chunks = undefined;
    try {
      this.#apply(json);
    } catch (error) {
      if (!warned.has(this.#tagsOf))
        warn("bad-tag", `The tags function failed, so a run lacks its tags: ${messageOf(error)}`);
      warned.add(this.#tagsOf);
    }
  }

  /** A ticket cannot wait for a body that may never be read, and must have the user that the headers name. */
  tagEarly(): void {
    try {
      if (this.#chunks) this.#apply(this.#parse(this.#chunks));
    } catch {
      // The function may need the body, and is called again with it.
    }
  }

  #apply(json: unknown): void {
    const tags = this.#tagsOf({ ...this.#request, json }) ?? {};
    if (tags instanceof Promise) {
      tags.catch(() => {});
      throw new Error("it must not be async");
    }
    this.#tag(tags);
  }

  #parse(chunks: Buffer[]): unknown {
    if (chunks.length === 0) return undefined;
    try {
      const body = decodeContent(Buffer.concat(chunks), this.#request.headers["content-encoding"]);
      return JSON.parse(new TextDecoder().decode(body));
    } catch {
      return undefined;
    }
  }
}
