// Mails transcripts. Each job is a run that cites its request, has its tags, and so is erased with its customer.
import { Worker } from "bullmq";
import { Redis } from "ioredis";
import { drain, run, stage } from "stagewire";
import { QUEUE, type Transcript, type TranscriptJob } from "./queue.js";

const { REDIS_URL } = process.env;
if (!REDIS_URL) throw new Error("Set REDIS_URL as for the service, such as redis://127.0.0.1:6379.");

// A stand-in: it prints where a real shop would send.
const mail = stage("mail", ({ customer, text }: Transcript) => console.log(`To ${customer}: ${text}`));

const connection = new Redis(REDIS_URL, { maxRetriesPerRequest: null });
const worker = new Worker<TranscriptJob>(
  QUEUE,
  async ({ data: { ticket, ...input } }) => {
    await run({ ticket, input, stages: [mail], packed: true, policy: "fail-open" }, mail);
  },
  { connection },
).on("error", console.error);

async function stop() {
  await worker.close();
  await drain();
  process.exit();
}
process.once("SIGTERM", stop).once("SIGINT", stop);
