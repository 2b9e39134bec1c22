export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}

/** A plain error with a `code`, to represent a failure of the application or its peer and not of stagewire. */
export function errorWithCode(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}
