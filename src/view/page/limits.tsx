import type { VNode } from "preact";

const LIMITS = [
  [
    "Whether an answer is right.",
    "A record holds what the recorder saw and what the operator declared. It can be intact and still be wrong.",
  ],
  [
    "What was never recorded.",
    "A run that the operator kept out of the ledger, or work done outside any stage, leaves no trace here.",
  ],
  [
    "Anything that needs the network.",
    "It cannot ask whether a certificate was revoked, or whether a git commit was published. It does not run the pipeline again.",
  ],
  [
    "Itself.",
    "It runs the same checks as the stagewire verify command, but whoever gave it to you could have changed it. To be sure, get an empty report page from someone you trust, and give it the zip.",
  ],
];

export function Limits(): VNode {
  return (
    <footer>
      <h2>What this page cannot check</h2>
      <ul>
        {LIMITS.map(([what, why]) => (
          <li key={what}>
            <b>{what}</b> {why}
          </li>
        ))}
      </ul>
    </footer>
  );
}
