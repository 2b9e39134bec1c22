import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { API_KEY } from "./payloads.js";

export const here = (file) => join(import.meta.dirname, file);

export const CLI = here("../../dist/cli.js");

/** Starts the contenders of one section, each in a process of its own. */
export class Processes {
  #workers = new Map();
  #env;
  #profile;

  constructor({ dir, origin, profile }) {
    // Nothing is inherited: a developer's own keys, endpoints and proxies must not send a trace off the machine.
    this.#env = { PATH: process.env.PATH, HOME: dir, BENCH_ORIGIN: origin, OPENAI_API_KEY: API_KEY };
    this.#profile = profile;
  }

  /** Has the lasting process `name` do `task`, which is `FILE.EXPORT` in tasks/. */
  async ask(name, task, options = {}) {
    if (!this.#workers.has(name)) this.#workers.set(name, this.#start(name, task));
    const { child, answers } = this.#workers.get(name);
    child.stdin.write(`${JSON.stringify({ task, ...options })}\n`);
    const { value, done } = await answers.next();
    if (done) throw new Error(`${name} failed in ${task}`);
    return JSON.parse(value);
  }

  /** Runs a whole program, which must exit with 0. */
  async time(program, args, { cwd, env } = {}) {
    const started = performance.now();
    const output = await promisify(execFile)(program, args, { cwd, env: { ...this.#env, ...env }, maxBuffer: 2 ** 28 });
    return { wall: performance.now() - started, ...output };
  }

  /** Times a Node program, and also gives the most memory that it held. */
  async node(args, options) {
    const node = [process.execPath, "--import", here("report-memory.js"), ...args];
    // A child's peak starts at its parent's size, so a shell stands between them.
    const result = await this.time("sh", ["-c", '"$@"; exit', "sh", ...node], options);
    return { ...result, mebibytes: Number(/peak KiB: (\d+)/.exec(result.stderr)[1]) / 1024 };
  }

  async stop() {
    for (const { child } of this.#workers.values()) {
      child.stdin.end();
      await once(child, "close");
    }
  }

  #start(name, task) {
    const profile = ["--cpu-prof", `--cpu-prof-dir=${this.#profile}`, `--cpu-prof-name=${task}-${name}.cpuprofile`];
    const args = [...(this.#profile ? profile : []), here("worker.js")];
    const child = spawn(process.execPath, args, { env: this.#env, stdio: ["pipe", "pipe", "inherit"] });
    return { child, answers: createInterface(child.stdout)[Symbol.asyncIterator]() };
  }
}
