// The note of a boundary that the recorder noticed. A policy reads the peer back from it, so its form is fixed.

export function crossingNote(peer: string, why?: string): string {
  return `it used ${peer}, which was not recorded${why ? `: ${why}` : ""}`;
}

export function peerInNote(note: string | null | undefined): string | undefined {
  return /^it used (.+?), which was not recorded(:|$)/s.exec(note ?? "")?.[1];
}

/** Whether the recorder notices boundaries of this kind by itself. */
export function isCrossingKind(kind: string): boolean {
  return kind === "socket" || kind === "process" || kind === "worker";
}
