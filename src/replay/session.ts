// A module that is loaded once, in a process without a network, for any number of replays.
import { deferred } from "../util/index.js";
import { Application } from "./application.js";
import { withMovableClock } from "./clock.js";
import { AWS_KEYS, VENDOR_KEYS, withEnvironment } from "./environment.js";
import type { UserCode } from "./module.js";
import { withoutNetwork } from "./network/isolate.js";
import { Tape } from "./network/tape.js";
import { withScratchFolder } from "./scratch.js";
import { withoutListening } from "./served.js";

export class Session {
  readonly application: Application;
  /** A temporary folder. */
  folder = "";
  /** Fails the replay that is under way, if there is one. */
  onUncaught: ((error: unknown) => void) | undefined;
  /** What answers the process's calls now. */
  #tape = new Tape([], "exact");
  readonly #closing = deferred();
  #closed: Promise<void> | undefined;

  private constructor(code: UserCode) {
    this.application = new Application(code);
  }

  /** Closes the network. The module is not loaded yet. */
  static async open(code: UserCode): Promise<Session> {
    const session = new Session(code);
    const opened = deferred();
    const stayOpen = (): Promise<void> => {
      opened.resolve();
      return session.#closing.promise;
    };
    const currentTape = new Proxy(session.#tape, {
      get(_, key) {
        const member = Reflect.get(session.#tape, key);
        return typeof member === "function" ? member.bind(session.#tape) : member;
      },
    });
    session.#closed = withEnvironment([...VENDOR_KEYS, ...AWS_KEYS], () =>
      withScratchFolder((folder) => {
        session.folder = folder;
        return withoutNetwork(currentTape, folder, () =>
          withoutListening(
            (server) => session.application.noteServer(server),
            () => withMovableClock(stayOpen),
          ),
        );
      }),
    );
    await Promise.race([opened.promise, session.#closed]);
    return session;
  }

  /** While `work` runs, calls are answered from `tape`. */
  async answering<T>(tape: Tape, work: () => Promise<T>): Promise<T> {
    const idle = this.#tape;
    this.#tape = tape;
    try {
      return await work();
    } finally {
      this.#tape = idle;
    }
  }

  /** Opens the network again. */
  async close(): Promise<void> {
    this.#closing.resolve();
    await this.#closed;
  }
}
