import { dirname, resolve } from "node:path";
import { parseArgs } from "node:util";

export const USAGE = `Records a RAG run over a folder of Markdown, text, HTML and PDF files.

Usage: npm run demo -- [options] ["a question"]

  --docs DIR           The documents (default: stagewire's own docs)
  --store DIR          Where runs go (default: runs)
  --chunk-size N       The longest chunk, in characters (default: 800)
  --top-k N            How many chunks go into the prompt (default: 5)
  --model NAME         Ask the vendor of OPENAI_BASE_URL and OPENAI_API_KEY instead of the stand-in
  --temperature N      The model's temperature (default: 0)
  --ingest             Only build the index
  --index INGEST_RUN   Only answer, from the index of that run, and cite that run
  --answer-as NAME     Make the stand-in answer as another model than was asked for
  --withdraw PATH      Make the stand-in's registry report this document as withdrawn (repeatable)

It reads .md, .markdown, .txt, .text, .html, .htm and .pdf, through subfolders and links, up to
32 MiB a file and 64 MiB in all. Text is UTF-8, or UTF-16 with a byte-order mark. Other files,
hidden ones and node_modules are listed as skipped. The search is tuned for English.

The last stage checks each sentence of the answer by its words, not by its meaning. A paraphrase
is "couldn't-check", and "supported" does not notice a qualifier that the answer dropped.

--model sends the question and the retrieved passages to that vendor. Otherwise nothing leaves
this machine.

Exit codes: 0 with an answer, 1 if a stage refused or failed, 2 for bad usage.`;

const DEFAULT_QUESTION = "What does a receipt promise?";
const project = resolve(import.meta.dirname, "../..");
// `npm run` moves to the project's root, and says in INIT_CWD where the user was.
const here = (process.cwd() === project && process.env.INIT_CWD) || process.cwd();

const text = { type: "string" } as const;
const FLAGS = {
  ...{ docs: text, store: text, index: text, model: text, temperature: text },
  ...{ "chunk-size": text, "top-k": text, "answer-as": text },
  withdraw: { type: "string", multiple: true },
  ingest: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

const CONFLICTS: Record<string, string[]> = {
  ingest: ["index", "model", "temperature", "top-k", "answer-as", "withdraw"],
  index: ["docs", "chunk-size"],
  model: ["answer-as"],
};

type Flags = ReturnType<typeof parseArgs<{ options: typeof FLAGS }>>["values"];

export type Options = Exclude<ReturnType<typeof readOptions>, "help">;

export function readOptions(args: string[]) {
  const { values: flags, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
  if (flags.help) return "help";
  const question = positionals.join(" ").trim();
  check(flags, question);
  const index = flags.index && resolve(here, flags.index).replace(/[\\/]MANIFEST\.json$/, "");
  return {
    question: flags.ingest ? undefined : question || DEFAULT_QUESTION,
    docs: flags.docs ? resolve(here, flags.docs) : resolve(project, "docs"),
    // Beside the ingest run, `verify` can check the citation.
    store: index && !flags.store ? dirname(index) : resolve(here, flags.store ?? "runs"),
    index,
    chunkSize: wholeNumber(flags, "chunk-size", 800, 20),
    topK: wholeNumber(flags, "top-k", 5, 1),
    temperature: Number(flags.temperature ?? 0),
    model: flags.model,
    standIn: { answerAs: flags["answer-as"], withdrawn: flags.withdraw },
  };
}

function check(flags: Flags, question: string) {
  for (const [flag, value] of Object.entries(flags)) {
    if (value === "") throw new Error(`--${flag} needs a value.`);
    const other = CONFLICTS[flag]?.find((name) => name in flags);
    if (other) throw new Error(`--${flag} and --${other} do not go together.`);
  }
  if (flags.ingest && question) throw new Error("--ingest takes no question. Ask it afterwards, with --index.");
  if (!flags.ingest && !question && (flags.docs || flags.index)) {
    throw new Error('Add a question, as in: npm run demo -- --docs DIR "How long do refunds take?"');
  }
  if (!(Number(flags.temperature ?? 0) >= 0)) throw new Error("--temperature takes a number, such as 0.7.");
  if (flags.model && !process.env.OPENAI_API_KEY) {
    throw new Error("--model needs OPENAI_API_KEY, and OPENAI_BASE_URL for a vendor other than OpenAI.");
  }
}

function wholeNumber(flags: Flags, name: "chunk-size" | "top-k", fallback: number, least: number) {
  const value = Number(flags[name] ?? fallback);
  if (!Number.isSafeInteger(value) || value < least) {
    throw new Error(`--${name} takes a whole number of at least ${least}, not "${flags[name]}".`);
  }
  return value;
}
