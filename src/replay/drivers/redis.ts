// A Redis server that answers from the run, in RESP 2 or 3. It stores nothing.
import type { Socket } from "node:net";
import { decodeReply, ReplySplitter, storedCommand, type Words, wordsOf } from "../../capture/index.js";
import { sleep } from "../network/sleep.js";
import { playingTape } from "./tape.js";

const OK = { status: "OK" };
const VERSION = "7.4.0";
const INFO = `redis_version:${VERSION}\r\nloading:0\r\nrole:master\r\nmaxmemory_policy:noeviction\r\n`;

/** What an empty database says, by command. Any other gets a null. A script that returns nothing gives BullMQ no job. */
const EMPTY_REPLIES: [RegExp, unknown][] = [
  [/^PING$/, { status: "PONG" }],
  [/^INFO$/, INFO],
  [/^(AUTH|SELECT|CLIENT|READONLY|QUIT|[HM]*MSET|SET|P?SETEX|(UN)?WATCH|MULTI|DISCARD|LTRIM|FLUSH.*|XGROUP)$/, OK],
  [/^[HSZ]?SCAN$/, ["0", []]],
  [/^(EVAL.*|FCALL.*|KEYS|H(GETALL|KEYS|VALS)|SMEMBERS|[LXZ](REV)?RANGE.*|ZPOP.*|CONFIG)$/, []],
  [/^(H?DEL|UNLINK|H?EXISTS|P?EXPIRE.*|H?(IN|DE)CR.*|HSET.*|[SZ](ADD|REM.*|CARD|COUNT)|[LR]PUSH|.LEN|PUBLISH)$/, 0],
];

export function serveRedis(socket: Socket): void {
  const splitter = new ReplySplitter();
  const session = new Session();
  // A blocking command holds up those behind it.
  let turn: Promise<unknown> = Promise.resolve();
  socket.on("data", (chunk: Buffer) => {
    turn = turn
      .then(async () => {
        for (const bytes of splitter.split(chunk, true)) {
          const words = wordsOf(decodeReply(bytes as Buffer) as unknown[]);
          socket.write(await session.answer(words));
          if (words[0] === "QUIT") socket.end();
        }
      })
      .catch(() => socket.destroy());
  });
  socket.resume();
}

class Session {
  #isResp3 = false;
  /** The replies that `EXEC` will give, while a transaction is open. */
  #queued: { reply: unknown; isRecorded: boolean }[] | undefined;

  async answer(words: Words): Promise<Buffer> {
    const [name, ...args] = words;
    if (name === "HELLO") this.#isResp3 = args[0] === "3";
    if (/^[PS]?(UN)?SUBSCRIBE$/.test(name)) {
      const confirm = (channel: unknown): unknown[] => [name.toLowerCase(), channel, name.includes("UN") ? 0 : 1];
      const confirmations = (args.length > 0 ? args : [null]).map(confirm);
      return Buffer.concat(confirmations.flatMap((items) => this.#list(this.#isResp3 ? ">" : "*", items)));
    }
    return Buffer.concat(this.#encode(await this.#reply(words)));
  }

  async #reply(words: Words): Promise<unknown> {
    const [name] = words;
    const call = playingTape()?.take({ stage: "stagewire.redis", id: "redis", args: [storedCommand(words)] });
    const queued = this.#queued;
    if (/^(MULTI|EXEC|DISCARD)$/.test(name)) this.#queued = name === "MULTI" ? [] : undefined;
    else if (queued && !call?.failure) {
      queued.push({ reply: call?.executed ? call.executed.reply : this.#empty(words), isRecorded: !!call?.executed });
      return { status: "QUEUED" };
    }
    if (name === "EXEC" && queued && (call?.head !== name || queued.some(({ isRecorded }) => isRecorded)))
      return queued.map(({ reply }) => reply);
    if (call) return call.result === undefined ? { error: call.failure ?? "ERR no reply was recorded" } : call.result;
    const wait = blockingMs(words);
    if (wait !== undefined) await sleep(Math.min(wait || Infinity, 2 ** 31 - 1), { ref: false });
    return this.#empty(words);
  }

  #empty([name, ...args]: Words): unknown {
    if (name === "HELLO")
      return { map: ["server", "redis", "version", VERSION, "proto", this.#isResp3 ? 3 : 2, "mode", "standalone"] };
    if (name === "HGETALL") return { map: [] };
    if (/^H?MGET$/.test(name)) return args.slice(name === "MGET" ? 0 : 1).map(() => null);
    return EMPTY_REPLIES.find(([names]) => names.test(name))?.[1] ?? null;
  }

  #list(type: string, items: unknown[], count = items.length): Buffer[] {
    return [line(type, count), ...items.flatMap((item) => this.#encode(item))];
  }

  /** The inverse of `decodeReply`, for the stored forms of `RedisValue`. */
  #encode(value: unknown): Buffer[] {
    if (value === null) return [this.#isResp3 ? line("_", "") : line("$", -1)];
    if (typeof value === "string" || value instanceof Uint8Array) return bulk("$", value);
    if (typeof value === "boolean") return [line("#", value ? "t" : "f")];
    if (typeof value !== "object") return [line(":", value)];
    if (Array.isArray(value)) return this.#list("*", value);
    const { status, error, double, big, verbatim, set, map, bulk: text, value: named } = Object(value);
    if (map) return this.#isResp3 ? this.#list("%", map, map.length / 2) : this.#list("*", map);
    if (set) return this.#list(this.#isResp3 ? "~" : "*", set);
    if (verbatim !== undefined) return bulk("=", verbatim);
    if (status !== undefined) return [line("+", status)];
    if (error !== undefined) return [line("-", error.replace(/[\r\n]/g, " "))];
    if (double !== undefined) return [line(",", double)];
    return big === undefined ? bulk("$", text ?? named) : [line("(", big)];
  }
}

const line = (type: string, text: unknown): Buffer => Buffer.from(`${type}${text}\r\n`);

function bulk(type: string, value: string | Uint8Array): Buffer[] {
  const bytes = Buffer.from(value);
  return [line(type, bytes.length), bytes, line("", "")];
}

/** How long a command waits for data, if it does. Zero is for ever. An answer at once would make a worker spin. */
function blockingMs([name, ...args]: Words): number | undefined {
  if (/^B[LZ]MPOP$/.test(name)) return 1000 * Number(args[0]);
  if (/^B([LR]POP|ZPOP|LMOVE)/.test(name)) return 1000 * Number(args.at(-1));
  const at = name.startsWith("XREAD") ? args.findIndex((arg) => /^block$/i.test(String(arg))) : -1;
  return at < 0 ? undefined : Number(args[at + 1]);
}
