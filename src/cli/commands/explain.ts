import { GAP_CODES } from "../../format/index.js";
import { REDERIVE_CODES, REPLAY_CODES } from "../../replay/index.js";
import { groupBy, quoted } from "../../util/index.js";
import { REASON_CODES } from "../../verify/index.js";
import { defineCommand, JSON_FLAG, UsageError } from "../command.js";
import { printResult, table } from "../terminal.js";

/** A code may be in several of these tables, with a meaning in each. */
const KINDS = {
  verify: { heading: "In a row of verify", meanings: REASON_CODES },
  gap: { heading: "In a record's gap, which says that a stage call has no whole record", meanings: GAP_CODES },
  replay: { heading: "In a row of replay", meanings: REPLAY_CODES },
  rederive: { heading: "In a row of rederive", meanings: REDERIVE_CODES },
};

interface Explanation {
  kind: keyof typeof KINDS;
  code: string;
  meaning: string;
}

const ALL = Object.entries(KINDS).flatMap(([kind, { meanings }]) =>
  Object.entries(meanings).map(([code, meaning]) => ({ kind, code, meaning }) as Explanation),
);

export default defineCommand({
  summary: "Say what a reason code or a gap code means, or list them all",
  operands: ["[CODE...]"],
  flags: { json: JSON_FLAG },
  examples: ["stagewire explain unanchored", "stagewire explain | grep pack-"],
  async run(names, flags) {
    const codes = names.length > 0 ? names.flatMap(explanationsOf) : ALL;
    printResult({ codes }, flags.json, () => explainView(codes));
    return 0;
  },
});

/** Takes a code in any letter case, and with the brackets in which `verify` prints it. */
function explanationsOf(name: string): Explanation[] {
  const wanted = name.replace(/^\[(.*)\]$/, "$1").toLowerCase();
  const found = ALL.filter(({ code }) => code.toLowerCase() === wanted);
  if (found.length > 0) return found;
  throw new UsageError(
    `${quoted(name)} is no reason code or gap code of this release. \`stagewire explain\` lists them all.`,
  );
}

function explainView(codes: Explanation[]): string {
  const sections = [...groupBy(codes, ({ kind }) => kind)].map(
    ([kind, some]) => `${KINDS[kind].heading}:\n${table(some.map(({ code, meaning }) => [`  ${code}`, meaning]))}`,
  );
  return sections.join("\n\n");
}
