import { current, stage } from "stagewire";

declare function streamText(options: { onFinish(text: string): void; onError(error: unknown): void }): object;

export const generate = stage("generate", () => {
  const release = current().hold();
  return streamText({ onFinish: (text) => release(text), onError: (error) => release.fail(error) });
});
