import { current, stage } from "stagewire";

declare function startJob(options: { onFinish(text: string): void }): object;

export const generate = stage("generate", () => {
  const release = current().hold();
  return startJob({ onFinish: (text) => release(text) });
});
