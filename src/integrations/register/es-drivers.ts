// A driver that is an ES module is in no cache that can be searched. So it is loaded here, before the application does.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

/** The file that `import` gives for each such driver. Loading one connects to nothing. */
const ES_DRIVERS = ["postgres/src/index.js"];

/** Those that are installed for the main script, or for the working directory. */
export function esDriverFiles(main = process.argv[1]): string[] {
  const { createRequire } = process.getBuiltinModule("node:module");
  const files = [main ?? "main.js", "main.js"].flatMap((script) =>
    ES_DRIVERS.flatMap((file) => {
      const folders = createRequire(resolve(script)).resolve.paths(file) ?? [];
      return folders.map((folder) => join(folder, file)).find(existsSync) ?? [];
    }),
  );
  return [...new Set(files)];
}
