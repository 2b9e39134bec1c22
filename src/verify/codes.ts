import { CHAIN_CODES } from "./chain/codes.js";
import { LEDGER_CODES } from "./ledger/codes.js";
import { PACK_CODES } from "./pack/codes.js";
import { POLICY_CODES } from "./policy/codes.js";
import { PROVENANCE_CODES } from "./provenance/codes.js";

/** Every reason that a row can give, with its meaning. A code is never removed or given another meaning. */
export const REASON_CODES: Readonly<Record<ReasonCode, string>> = {
  ...CHAIN_CODES,
  ...PROVENANCE_CODES,
  ...LEDGER_CODES,
  ...PACK_CODES,
  ...POLICY_CODES,
};

/** The stable name of the reason for a row's result. `REASON_CODES` and `stagewire explain` give its meaning. */
export type ReasonCode = keyof (typeof CHAIN_CODES &
  typeof PROVENANCE_CODES &
  typeof LEDGER_CODES &
  typeof PACK_CODES &
  typeof POLICY_CODES);
