// The files inside a report. The generator writes this and the page reads it.

import { ReadError, type Reader, tableReader } from "../../files/index.js";
import { fromBase64 } from "../../util/index.js";

export const REPORT_FORMAT = "stagewire-report/1";
/** The id of the page's element that holds the JSON. */
export const EVIDENCE_ELEMENT = "evidence";

export interface Embedded {
  format: typeof REPORT_FORMAT;
  /** The folders to check as runs. If absent, the files are checked as one run, store or pack. */
  runs?: string[];
  /** Base64, or `null` for a file that was left out. A path that ends in a slash is an empty folder. */
  files: [path: string, content: string | null][];
  /** The ingests that a whole store or a pack used, where those are in another store. They are no part of `files`. */
  sources?: Embedded["files"];
}

/** What the page of `stagewire ui` holds in place of files. */
export interface ViewerSetup {
  store: string;
  /** The filters of `ls`, each as its help describes it. */
  filters: { name: string; value?: string; help: string }[];
}

export function embeddedReader({ files }: Pick<Embedded, "files">): Reader {
  const decoded = new Map<string, Uint8Array>();
  return tableReader(new Map(files), (content, path) => {
    if (content === null) {
      throw new ReadError("left-out", `${path} did not fit in this page. Drop the zip or folder here to check it`);
    }
    const bytes = decoded.get(path) ?? fromBase64(content);
    decoded.set(path, bytes);
    return { size: bytes.length, read: async () => bytes };
  });
}
