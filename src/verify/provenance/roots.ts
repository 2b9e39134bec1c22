/** What the verifier's user trusts. Nothing is trusted by default. */
export type Roots = Record<string, never>;
