export const PROVENANCE_CODES = {};
