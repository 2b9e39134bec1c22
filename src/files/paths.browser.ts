import { ReadError } from "./reader.js";

export async function locatePath(path: string): Promise<never> {
  throw new ReadError("unreadable", `a browser cannot open the path ${path}. Give a Reader, or a zip as a Blob`);
}

export { locatePath as locateOnDisk };
