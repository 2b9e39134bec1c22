export const CHAIN_CODES = {};
