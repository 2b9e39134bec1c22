import { once } from "node:events";
import { stat } from "node:fs/promises";
import { embedRun } from "../../audit/index.js";
import { locate } from "../../files/index.js";
import { openStore } from "../../read/index.js";
import { codeOf } from "../../util/index.js";
import { trustedKeys, verifyLocated } from "../../verify/index.js";
import { startViewer, type Viewed } from "../../view/index.js";
import { defineCommand, UsageError, valueFlag } from "../command.js";
import { FILTER_FLAGS, filtersFrom } from "../filter-flags.js";
import { print, safeLine } from "../terminal.js";
import { CHECK_FLAGS, checkOptionsFrom } from "../trust-flags.js";

// `sources` names a location, which is for the command to say and never for an address.
const { sources: _, ...FILTERS } = FILTER_FLAGS;

async function isAbsent(location: string): Promise<boolean> {
  if (location.includes("://")) return false;
  return stat(location).then(
    () => false,
    (error: unknown) => codeOf(error) === "ENOENT",
  );
}

export default defineCommand({
  summary: "Browse a store in a page served on this machine",
  operands: ["[STORE]"],
  flags: { port: valueFlag("N", "The port on 127.0.0.1 (default: any free one)"), ...CHECK_FLAGS },
  notes: [
    "The command runs until you stop it. A run that you open gets the verdict of `stagewire verify STORE/ID` with " +
      "the same options. Encrypted runs that the identity does not open are named as unsearched.",
  ],
  examples: [
    "stagewire ui runs",
    "stagewire ui runs --policy policy.yaml --trust trust.json",
    "stagewire ui s3://evidence/prod --port 4100 --identity key.txt",
  ],
  async run([location = "runs"], flags) {
    const { port = "0", sources } = flags;
    if (!/^\d{1,5}$/.test(port) || Number(port) > 65535) {
      throw new UsageError(`--port takes a number up to 65535. It got ${JSON.stringify(port)}.`);
    }
    const options = await checkOptionsFrom(flags);
    let isAwaited = await isAbsent(location);
    if (!isAwaited) await openStore(location);
    const viewed: Viewed = {
      location,
      sources,
      async isAwaited() {
        isAwaited &&= await isAbsent(location);
        return isAwaited;
      },
      filterFields: Object.entries(FILTERS).map(([name, { value, help }]) => ({ name, value, help })),
      filtersIn(address) {
        const given = Object.keys(FILTERS).filter((name) => address.has(name));
        const values = Object.fromEntries(given.map((name) => [name, address.getAll(name)]));
        // The page names the runs that it could not search, and the unopened ones are among them.
        return { ...filtersFrom({ ...values, sources }), onUnopened() {} };
      },
      embed: (run) => embedRun(run, { sources }),
      async verify(run) {
        const sourceStore = sources === undefined ? undefined : await openStore(sources);
        const report = await verifyLocated(locate(run), { ...options, sourceStore });
        return { report, keys: trustedKeys(options.roots?.trust), policy: options.policy };
      },
    };
    const viewer = await startViewer(viewed, Number(port)).catch((error: unknown) => {
      if (codeOf(error) !== "EADDRINUSE" && codeOf(error) !== "EACCES") throw error;
      throw new UsageError(`Port ${port} is taken or not allowed. Give another, or leave --port out.`);
    });
    print(`${viewer.address}\nOpen this address to browse ${safeLine(location)}. Press Ctrl+C to stop.`);
    if (isAwaited) print(`There is no folder ${safeLine(location)} yet. Its runs will appear once it is recorded to.`);
    await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
    viewer.close();
    return 0;
  },
});
