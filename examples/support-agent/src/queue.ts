// The queue of transcripts that are to be mailed. worker.ts takes them from it, in a process of its own.
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { current } from "stagewire";

export const QUEUE = "transcripts";

export interface Transcript {
  customer: string;
  text: string;
}

export type TranscriptJob = Transcript & { ticket?: string };

export type Transcripts = Awaited<ReturnType<typeof openTranscripts>>;

export async function openTranscripts(url: string) {
  const connection = new Redis(url);
  const queue = new Queue<TranscriptJob>(QUEUE, { connection, defaultJobOptions: { removeOnComplete: true } });
  await queue.waitUntilReady();
  return {
    // The ticket holds this run's id and its tags so far.
    add: (transcript: Transcript) => queue.add("mail", { ...transcript, ticket: current().ticket() }),
    close: () => queue.close().then(() => connection.quit()),
  };
}
