export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}

/** An error that stands for a failure of the application or its peer, and so is no `StagewireError`. */
export function errorWithCode(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}
