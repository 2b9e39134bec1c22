import { ReadError, type Reader } from "./reader.js";

export function folderReader(root: string): Reader {
  throw new ReadError("unreadable", `a browser cannot open the folder ${root}. Use memoryReader, or a zip as a Blob`);
}
