// A pack as the verifier of one run expects to find things.

import { isMissing, ReadError, type Reader, within, withPaths } from "../files/index.js";
import { ARTIFACTS_FOLDER, KEPT_FOLDER, LEDGER_FOLDER } from "../format/index.js";
import { CITED_FOLDER, type PackStatement, RUNS_FOLDER } from "./pack.js";

const CONTENT = new RegExp(`^(${ARTIFACTS_FOLDER}|${KEPT_FOLDER})/`);

/** A run that was drawn or chosen. */
export function ownRun(pack: Reader, { content }: PackStatement, id: string): Reader {
  const run = within(pack, `${RUNS_FOLDER}/${id}`);
  return content ? withoutContent(run, "records and proofs") : run;
}

export function citedRun(pack: Reader, id: string): Reader {
  return withoutContent(within(pack, `${CITED_FOLDER}/${id}`), "the records of a cited run");
}

/** A run whose content is absent on purpose. Content that is there all the same is checked. */
function withoutContent(run: Reader, held: string): Reader {
  const excuse = (path: string) => (error: unknown) => {
    if (!(isMissing(error) && CONTENT.test(path))) throw error;
    throw new ReadError("left-out", `${path} is not in the pack, which holds only ${held}`);
  };
  return {
    read: (path, maxBytes) => run.read(path, maxBytes).catch(excuse(path)),
    digest: (path) => run.digest(path).catch(excuse(path)),
    list: run.list,
  };
}

/** The pack's runs, cited runs and ledger side by side, as they were in their store. */
export function asStore(pack: Reader, { cited }: PackStatement): Reader {
  const citedIds = new Set(cited.map(({ id }) => id));
  const files = withPaths(pack, (path) => {
    const [top = ""] = path.split("/", 1);
    if (top === LEDGER_FOLDER) return path;
    return `${citedIds.has(top) ? CITED_FOLDER : RUNS_FOLDER}/${path}`;
  });
  return {
    ...files,
    async list(path) {
      if (path !== "") return files.list(path);
      const lists = await Promise.all([RUNS_FOLDER, CITED_FOLDER, ""].map((folder) => pack.list(folder)));
      const [runs = [], others = [], top = []] = lists;
      return [...runs, ...others, ...top.filter(({ name }) => name === LEDGER_FOLDER)];
    },
  };
}
