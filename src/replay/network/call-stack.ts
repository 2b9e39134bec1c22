/** The innermost `frames` of the caller's stack, whatever limit the application has set. */
export function callStack(frames: number): string {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = frames + 1;
  const { stack } = new Error();
  Error.stackTraceLimit = limit;
  return String(stack);
}
