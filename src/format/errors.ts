const BRAND = Symbol.for("stagewire.error");

/** Every error that stagewire raises on purpose. `code` is stable; the message names the cause and the fix. */
export class StagewireError<Code extends string = string> extends Error {
  override readonly name: string = "StagewireError";
  readonly code: Code;

  constructor(code: Code, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  static {
    Object.defineProperty(StagewireError.prototype, BRAND, { value: true });
    // Makes `instanceof StagewireError` work across copies of this class. The recorder is bundled apart from the other
    // entry points, and a process may load the package twice.
    Object.defineProperty(StagewireError, Symbol.hasInstance, {
      value(this: unknown, value: unknown): boolean {
        return this === StagewireError
          ? BRAND in Object(value)
          : Function.prototype[Symbol.hasInstance].call(this, value);
      },
    });
  }
}

/** The `code` of a `FormatError`. */
export type FormatErrorCode =
  | "json-number"
  | "lone-surrogate"
  | "not-json"
  | "too-deep"
  | "bad-digest"
  | "bad-leaf-index"
  | "bad-span"
  | "bad-value";

/** A value has no canonical form, or a digest, index or span is not valid. */
export class FormatError extends StagewireError<FormatErrorCode> {}
