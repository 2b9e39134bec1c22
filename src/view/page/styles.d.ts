declare module "*.css";

/** Set by scripts/build.js. */
declare const STAGEWIRE_VERSION: string;
