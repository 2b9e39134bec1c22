import type { Store } from "../read/index.js";
import { verifyBeforeUse } from "../verify/index.js";
import { AnchorError } from "./errors.js";

/** Returns a run's head, or throws unless it is closed and verifies: signing or anchoring it would vouch for damage. */
export async function verifiedHead(store: Store, id: string, sealedHead?: string): Promise<string> {
  const checked = await verifyBeforeUse(store.run(id));
  if ("head" in checked) {
    if (checked.head === (sealedHead ?? checked.head)) return checked.head;
    throw new AnchorError("not-verified", `Run ${id} is not the run that was sealed. \`stagewire verify\` says more.`);
  }
  const problem =
    checked.row.code === "unclosed"
      ? "is not closed. Wait for it, or close it with `stagewire recover`"
      : `does not verify (${checked.reason}). \`stagewire verify\` says more`;
  throw new AnchorError("not-verified", `Run ${id} ${problem}.`);
}
