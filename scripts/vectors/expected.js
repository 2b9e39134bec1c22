// A vector's expected result is written by hand beside it, never taken from what the verifier says.

export const passes = (about, files, ...codes) => ({ about, files, result: "PASS", not_run: orNone(codes) });
export const unverified = (about, files, ...codes) => ({ about, files, result: "NOT-RUN", not_run: orNone(codes) });
export const fails = (about, files, ...codes) => ({ about, files, result: "FAIL", fail: orNone(codes) });

const orNone = (codes) => (codes.length > 0 ? codes : undefined);

/** Vectors named by a reason code expect that code, unless they say otherwise. */
export function withCodes(vectors) {
  return Object.fromEntries(
    Object.entries(vectors).map(([code, vector]) => {
      const member = vector.result === "FAIL" ? "fail" : "not_run";
      return [code, { ...vector, [member]: vector[member] ?? [code] }];
    }),
  );
}
