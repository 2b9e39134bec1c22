import { StoreError } from "../errors.js";

/** A browser has no identity, so it opens no encrypted run. */
export class Keyring {
  async isInUse(): Promise<boolean> {
    return false;
  }

  async unpack(id: string): Promise<never> {
    const advice = "`stagewire report` and `stagewire export` make a plain copy, given --identity";
    throw new StoreError("no-identity", `Run ${id} is encrypted, and a browser cannot open it. ${advice}.`);
  }
}
