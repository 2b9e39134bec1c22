import { processWide } from "../util/index.js";

/** Vendors' clients refuse to be constructed without these. */
export const VENDOR_KEYS = [
  "OPENAI_API_KEY",
  "AZURE_OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
  "MISTRAL_API_KEY",
  "CO_API_KEY",
  "COHERE_API_KEY",
  "GROQ_API_KEY",
  "PINECONE_API_KEY",
];

/** Without these, the AWS SDK goes looking for credentials on the network. */
export const AWS_KEYS = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];

const PLACEHOLDER_KEY = "stagewire-placeholder-key";

/**
 * Runs `work` with a placeholder in each of `keys` that is unset, and with recording on. The environment and the
 * network belong to the whole process, so calls run one at a time.
 */
export function withEnvironment<T>(keys: readonly string[], work: () => Promise<T>): Promise<T> {
  const queue = processWide("replay-queue", () => ({ last: Promise.resolve() as Promise<unknown> }));
  const turn = queue.last.then(async () => {
    const unset = keys.filter((name) => !process.env[name]);
    const saved = [...unset, "STAGEWIRE_DISABLE"].map((name) => [name, process.env[name]] as const);
    for (const name of unset) process.env[name] = PLACEHOLDER_KEY;
    delete process.env.STAGEWIRE_DISABLE;
    try {
      return await work();
    } finally {
      for (const [name, value] of saved) {
        if (value !== undefined) process.env[name] = value;
        else if (process.env[name] === PLACEHOLDER_KEY) delete process.env[name];
      }
    }
  });
  queue.last = turn.catch(() => {});
  return turn;
}
