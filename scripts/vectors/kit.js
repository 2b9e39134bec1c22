// What making signed and anchored vectors needs. The services are the tests' stand-ins, on loopback.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createJiti } from "jiti";
import { keygen } from "../../dist/anchor.js";
import { readFiles, writeFiles } from "./files.js";
import { canonical } from "./forge.js";

export async function openKit() {
  const scratch = mkdtempSync(join(tmpdir(), "stagewire-vectors-"));
  const folder = () => mkdtempSync(join(scratch, "f"));
  const { startServices } = await createJiti(import.meta.url).import("../../test/anchor/stand-ins/index.ts");
  const services = await startServices();
  const [key, trustFile] = ["key.pem", "trust.json"].map((name) => join(scratch, name));
  await keygen(key, { trust: trustFile, label: "vectors" });
  return {
    services,
    key,
    trust: readFileSync(trustFile, "utf8"),
    folder,

    bareRepository() {
      const path = folder();
      execFileSync("git", ["init", "--quiet", "--bare", path]);
      return path;
    },

    /** `files` after `work` has been done on them in a folder. */
    async after(files, work) {
      const path = writeFiles(folder(), files);
      await work(path);
      return readFiles(path);
    },

    /** An anchor file whose labels name no place on the machine that made it. No proof covers them. */
    relabel(bytes) {
      const file = JSON.parse(bytes);
      if (file.source.remote) file.source.remote = "https://git.example/anchors";
      if (file.source.calendars) file.source.calendars = ["https://calendar.example"];
      return canonical(file);
    },

    close() {
      services.close();
      rmSync(scratch, { recursive: true });
    },
  };
}
