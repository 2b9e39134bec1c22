import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { cli } from "./project.js";

/** Starts `stagewire ui`, which is stopped when the running test ends. */
export async function viewer(args: string[], env: object = {}) {
  const child = spawn(process.execPath, [cli, "ui", ...args], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill());
  const [printed] = await once(child.stdout, "data");
  const address = new URL(String(printed).split("\n")[0]!);
  const at = (path: string, query = "") => new URL(`${path}${address.search}&${query}`, address);
  async function ask(name: string, query?: string): Promise<any> {
    const response = await fetch(at(`/api/${name}`, query));
    return response.ok ? response.json() : { status: response.status, text: await response.text() };
  }
  return { child, address, at, ask };
}
