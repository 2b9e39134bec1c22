// A module that is loaded once, in a process without a network, for any number of replays.

import type { Server } from "node:net";
import { deferred } from "../util/index.js";
import { Application } from "./application.js";
import { withMovableClock } from "./clock.js";
import { AWS_KEYS, VENDOR_KEYS, withEnvironment } from "./environment.js";
import type { UserCode } from "./module.js";
import { closeNetwork } from "./network/isolate.js";
import { withScratchFolder } from "./scratch.js";
import { withoutListening } from "./served.js";

export class Session {
  readonly application: Application;
  /** A temporary folder. */
  folder = "";
  /** Fails the replay that is under way, if there is one. */
  onUncaught: ((error: unknown) => void) | undefined;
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
    session.#closed = withEnvironment([...VENDOR_KEYS, ...AWS_KEYS], () =>
      withScratchFolder((folder) => {
        session.folder = folder;
        const reopen = closeNetwork(folder);
        const noteServer = (server: Server): void => session.application.noteServer(server);
        return withoutListening(noteServer, () => withMovableClock(stayOpen)).finally(reopen);
      }),
    );
    await Promise.race([opened.promise, session.#closed]);
    return session;
  }

  /** Opens the network again. */
  async close(): Promise<void> {
    this.#closing.resolve();
    await this.#closed;
  }
}
