// A commit or tag, made in a scratch repository and pushed: no work tree is touched, and nothing else is published.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { digestHex } from "../../format/index.js";
import { messageOf } from "../../util/index.js";
import { gitTrailer, METHODS } from "../../verify/index.js";
import { AnchorError } from "../errors.js";
import { publicAddress, type Service } from "./service.js";

const DEFAULT_BRANCH = "stagewire-anchors";
const ATTEMPTS = 4;
/** What push and fetch print, in the C locale, when the remote uses the other hash algorithm. */
const OTHER_HASH = /hash algorithm|mismatched algorithms|object format/;
/** Git sets these inside a hook. If inherited, they would point our commands at the user's own repository. */
const REPOSITORY_VARIABLES = /^GIT_(\w*DIR(ECTORY|ECTORIES)?|WORK_TREE|INDEX_FILE|NAMESPACE|QUARANTINE_PATH)$/;

export interface GitOptions {
  /** The URL or path of a repository to push to. */
  remote: string;
  /** Each head is one commit on this branch, `stagewire-anchors` by default. */
  branch?: string;
  /** An annotated tag, `stagewire/HEX`, instead of a commit on a branch. */
  tag?: boolean;
}

type Git = (...args: string[]) => Promise<Buffer>;

export function gitService({ remote: given, branch, tag }: GitOptions, timeout: number): Service {
  if (given === "" || given.startsWith("-")) throw new AnchorError("bad-option", "Give a repository's URL or path.");
  if (tag && branch !== undefined) throw new AnchorError("bad-option", "Choose a git branch or a tag, not both.");
  if (branch !== undefined && !/^\w[\w-]*([./]\w[\w-]*)*$/.test(branch)) {
    throw new AnchorError("bad-option", `${JSON.stringify(branch)} is not a plain branch name.`);
  }
  const remote = existsSync(given) ? resolve(given) : given;
  const name = publicAddress(remote);
  const type = tag ? "tag" : "commit";
  const refOf = (head: string): string =>
    tag ? `refs/tags/stagewire/${digestHex(head)}` : `refs/heads/${branch ?? DEFAULT_BRANCH}`;
  return {
    method: METHODS.git,
    name,
    issued: ({ source, chain_head }) => source.remote === name && source.ref === refOf(chain_head),
    async submit(head) {
      // An empty repository does not reveal its hash algorithm, so try SHA-1 and then SHA-256.
      return submitAs("sha1", head).catch((error: unknown) => {
        if (!OTHER_HASH.test(messageOf(error))) throw error;
        return submitAs("sha256", head);
      });
    },
  };

  async function submitAs(hash: string, head: string): ReturnType<Service["submit"]> {
    const scratch = await mkdtemp(join(tmpdir(), "stagewire-git-"));
    const git = gitIn(scratch, remote, timeout);
    try {
      await git("init", "--quiet", "--bare", `--object-format=${hash}`);
      const id = await publish(git, remote, refOf(head), head);
      const source = { type, id, ref: refOf(head), remote: name };
      return { proof: await git("cat-file", type, id), source, asserted_time: null };
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
}

/** Pushes the commit or tag and returns its id. If another writer moves the ref first, retries on top of that push. */
async function publish(git: Git, remote: string, ref: string, head: string): Promise<string> {
  const line = async (...args: string[]): Promise<string> => (await git(...args)).toString().trim();
  const tip = async (): Promise<string> => (await line("ls-remote", remote, ref)).split("\t")[0] as string;
  const message = ["-m", `Anchor ${head.slice(0, 19)}`, "-m", gitTrailer(head)];
  const tag = ref.startsWith("refs/tags/") && ref.slice("refs/tags/".length);
  for (let attempt = 1; ; attempt++) {
    const before = await tip();
    if (before) await git("fetch", "--quiet", "--depth=1", remote, `+${ref}:${ref}`);
    if (before && tag) return line("rev-parse", ref);
    const base = before ? [`${ref}^{tree}`, "-p", ref] : [await line("mktree")];
    const commit = await line("commit-tree", ...base, ...message);
    await (tag ? git("tag", "--force", "--no-sign", ...message, tag, commit) : git("update-ref", ref, commit));
    try {
      await git("push", "--quiet", remote, `${ref}:${ref}`);
      return await line("rev-parse", ref);
    } catch (error) {
      if (attempt === ATTEMPTS || (await tip()) === before) throw error;
    }
  }
}

function gitIn(scratch: string, remote: string, timeout: number): Git {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_DIR: scratch, GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" };
  const identity = ["-c", "user.name=stagewire", "-c", "user.email=stagewire@localhost"];
  return (...args) =>
    new Promise((done, fail) => {
      const child = execFile("git", [...identity, ...args], { env, timeout, encoding: "buffer" }, (error, out, log) => {
        if (error === null) return done(out);
        const said = log.toString().replaceAll(remote, publicAddress(remote)).replace(/\s+/g, " ").trim().slice(0, 300);
        const missing = error.code === "ENOENT" && "git is not installed";
        const late = error.killed && `git did not finish within ${timeout / 1000} s`;
        fail(new AnchorError("service-failed", missing || late || `git ${args[0]} failed: ${said}`));
      });
      child.stdin?.end();
    });
}
