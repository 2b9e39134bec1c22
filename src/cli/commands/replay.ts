import { type ReplayOptions, replay } from "../../replay/index.js";
import { defineCommand, EXIT_CODES, JSON_FLAG, listFlag, UsageError, valueFlag } from "../command.js";
import { print, printJson } from "../terminal.js";
import { hostingUserCode, moduleFrom } from "../user-code.js";
import { replayView } from "../views/replay.js";

export default defineCommand({
  summary: "Run a pipeline again offline, answering its HTTP calls from a run",
  operands: ["RUN"],
  flags: {
    module: valueFlag("FILE", "The file whose default export takes the run's input"),
    ignore: listFlag("FIELD", "Leave a field out of outputs and JSON requests, as in diff"),
    stub: listFlag("STAGE", "Give this stage's or tool's recorded result instead of calling it"),
    match: valueFlag("exact|order", "With order, a changed request gets its stage's next answer"),
    header: listFlag("NAME:VALUE", "Add a header to the request of a server's run"),
    json: JSON_FLAG,
  },
  examples: [
    "stagewire replay runs/RUN_ID --module src/pipeline.ts",
    "stagewire replay runs/RUN_ID --module src/app.ts --stub retrieve --match order",
  ],
  async run([source = ""], flags) {
    const file = moduleFrom(flags);
    const { ignore, stub, match, header } = flags;
    const options = {
      ignore,
      stub,
      match: match?.trim().toLowerCase() as ReplayOptions["match"],
      headers: header && Object.fromEntries(header.map(headerField)),
    };
    // The value and the error are the application's own, with no secret cut, so they are not printed.
    const { run, rows, summary } = await hostingUserCode(() => replay(source, file, options));
    if (flags.json) printJson({ run, rows, summary });
    else print(replayView({ run, rows, summary }));
    return EXIT_CODES[summary.result];
  },
});

function headerField(text: string): [name: string, value: string] {
  const [, name, value] = /^\s*([^:=\s]+)\s*[:=](.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined)
    throw new UsageError('--header takes a name and a value, such as "authorization: Bearer KEY".');
  return [name, value.trim()];
}
