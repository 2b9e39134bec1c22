// Pairs the replies on a Redis connection with the commands that they answer, for any driver.
import type { Socket } from "node:net";
import { normalizeText, type RedisValue } from "../../../format/index.js";
import { isPlainObject } from "../../../util/index.js";
import { guarded, type Owner } from "../../http/owner.js";
import { declareCall, markRecorded, peerOf, unmarkRecorded } from "../../sockets/index.js";
import { type DriverCall, startDriverCall } from "../calls.js";
import { ADMINISTRATION, isHandshake, LISTENING, storedCommand, storedReply, type Words, wordsOf } from "./commands.js";
import { decodeReply, ReplySplitter } from "./resp.js";

const INSTRUMENT = { id: "redis", version: "1" };

/** How many recorded commands await a reply, on any connection: a command may be sent again on another. */
let awaited = 0;

/** A command that is being recorded. Only the first way in which it ends counts. */
export class RecordedCommand {
  isOpen = true;

  constructor(
    readonly owner: Owner,
    readonly words: Words,
    private readonly call: DriverCall,
  ) {
    awaited++;
  }

  /** Starts recording `[name, ...args]`, or declares it. Never throws. */
  static start(owner: Owner | undefined, peer: string, command: readonly unknown[]): RecordedCommand | undefined {
    if (owner === undefined) return undefined;
    return guarded(owner, () => {
      const words = wordsOf(command);
      const [name] = words;
      if (isHandshake(words)) return undefined;
      if (LISTENING.test(name) || ADMINISTRATION.test(name))
        return void declareCall(owner, peer, `${name} is not recorded`);
      const call = startDriverCall(owner, () => ({
        stage: "stagewire.redis",
        instrument: INSTRUMENT,
        peer,
        args: { command: storedCommand(words) },
      }));
      return call
        ? new RecordedCommand(owner, words, call)
        : void declareCall(owner, peer, "the run does not record drivers");
    });
  }

  answered(peer: string, bytes: Buffer, queued: readonly (Words | undefined)[]): void {
    if (!this.isOpen) return;
    const reply = storedReply(this.words, decodeReply(bytes), queued);
    const message = isPlainObject(reply) && "error" in reply ? String(reply.error) : undefined;
    this.#close();
    this.call.reached(peer);
    if (message === undefined) this.call.finish(exactly(reply));
    else this.call.fail(Object.assign(new Error(message), { name: "ReplyError", code: message.split(" ")[0] }), reply);
  }

  /** The driver gave the application a result. */
  resolved(): void {
    if (this.#close()) this.call.giveUp("the reply to a Redis command was too large, or could not be followed");
  }

  /** The driver gave the application an error, such as a timeout. */
  rejected(error: unknown): void {
    if (this.#close()) this.call.fail(error);
  }

  #close(): boolean {
    if (!this.isOpen) return false;
    this.isOpen = false;
    awaited--;
    return true;
  }
}

const exactly = (reply: RedisValue): RedisValue =>
  typeof reply === "string" && normalizeText(reply) !== reply ? { bulk: reply } : reply;

const QUEUED = Buffer.from("+QUEUED\r\n");

export class Connection {
  peer = "a Redis server";
  #socket: Socket | undefined;
  #isLeftToFloor = false;
  /** None once it and the driver have disagreed on where replies end. */
  #splitter: ReplySplitter | undefined = new ReplySplitter();
  /** The commands of the open transaction. */
  #queued: (Words | undefined)[] = [];

  /** Takes the socket over from the floor, unless it was handed back. */
  use(socket: Socket): void {
    if (socket === this.#socket && this.peer.startsWith("redis:")) return;
    this.#socket = socket;
    this.peer = peerOf(socket).replace(/^tcp:/, "redis:");
    if (!this.#isLeftToFloor) markRecorded(socket);
  }

  /** Hands the socket back to the floor, which notices each stage that a message wakes. */
  leaveToFloor(): void {
    this.#isLeftToFloor = true;
    if (this.#socket) unmarkRecorded(this.#socket);
  }

  /** Call this when no reply is under way. */
  restart(): void {
    this.#splitter = new ReplySplitter();
  }

  get isLost(): boolean {
    return this.#splitter === undefined;
  }

  /** The replies that end in this chunk. Call it before the driver reads the chunk, and `pair` afterwards. */
  split(chunk: Buffer): (Buffer | undefined)[] {
    try {
      return this.#splitter?.split(chunk, awaited > 0) ?? [];
    } catch {
      this.#splitter = undefined;
      return [];
    }
  }

  /** `commands` has an item for each command that the driver took as answered. If the counts differ, nothing is paired. */
  pair(replies: readonly (Buffer | undefined)[], commands: readonly (RecordedCommand | undefined)[]): void {
    if (replies.length !== commands.length) this.#splitter = undefined;
    if (this.isLost) return;
    for (const [at, reply] of replies.entries()) {
      const command = commands[at];
      if (command && reply) guarded(command.owner, () => command.answered(this.peer, reply, this.#queued));
      if (reply?.equals(QUEUED)) this.#queued.push(command?.words);
      else if (this.#queued.length > 0) this.#queued = [];
    }
  }
}
