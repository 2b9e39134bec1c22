export const LEDGER_CODES = {};
