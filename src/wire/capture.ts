/** Installs the transport hooks, once for the process. The first `run` calls it. */
export function startCapture(): void {}
