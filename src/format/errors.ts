/** Every error that stagewire raises on purpose. `code` is stable; the message names the cause and the fix. */
export class StagewireError<Code extends string = string> extends Error {
  override readonly name: string = "StagewireError";
  readonly code: Code;

  constructor(code: Code, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export type FormatErrorCode =
  | "json-number"
  | "lone-surrogate"
  | "not-json"
  | "too-deep"
  | "bad-digest"
  | "bad-leaf-index"
  | "bad-span"
  | "bad-value";

export class FormatError extends StagewireError<FormatErrorCode> {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}
