import { pipeline } from "node:stream/promises";
import { codeOf, safeText } from "../../util/index.js";
import type { RawBytes } from "../../view/index.js";
import type { ExitCode } from "../command.js";
import { printNotice } from "../terminal.js";

/** Only the bytes go to stdout. All that is said about them goes to stderr. */
export async function writeRaw({ problems, notes, exact, bytes }: RawBytes): Promise<ExitCode> {
  if (problems.length > 0) {
    for (const problem of problems) printNotice(problem);
    printNotice("Nothing was written, since these bytes are not evidence.");
    return 1;
  }
  await pipeline(process.stdout.isTTY ? escaped(bytes()) : bytes(), process.stdout, { end: false }).catch((error) => {
    if (codeOf(error) !== "EPIPE") throw error;
  });
  if (process.stdout.isTTY)
    printNotice("Control characters were escaped for the terminal. Redirect for the exact bytes.");
  for (const { exchange, kind, text } of notes) printNotice(`exchange ${exchange}, ${kind}: ${text}`);
  if (!exact) printNotice("These are not the socket's exact bytes, for the reasons above.");
  return exact ? 0 : 2;
}

async function* escaped(blocks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const block of blocks) yield safeText(decoder.decode(block, { stream: true }).replaceAll("\r", "\\r"));
  yield `${decoder.decode()}\n`;
}
