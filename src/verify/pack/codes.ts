export const PACK_CODES = {};
