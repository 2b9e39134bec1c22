// Seeded histories of two stores: recording, kills, push, seal, recover, erase, rekey, backups and restores.
// Set LIFECYCLE_SEEDS, such as to "7 8", to run other histories.
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { brotliDecompressSync, constants } from "node:zlib";
import { Decrypter, generateX25519Identity, identityToRecipient } from "age-encryption";
import { expect, test } from "vitest";
import { current, run, stage } from "../../src/entry/record.js";
import { cli, exec, root, stagewire, tempDir } from "../support/project.js";
import { sampleOf } from "../support/slow.js";
import { failures } from "./support.js";

const STEPS = process.env.STAGEWIRE_SLOW || process.env.LIFECYCLE_SEEDS ? 30 : 12;
const SEEDS = process.env.LIFECYCLE_SEEDS?.split(" ") ?? sampleOf([...Array(24).keys()].map(String), 29);
const USERS = ["u-1", "u-2", "u-3"];

/** Also run as source text, in a process that is killed. The last user's tag replaces the first's. */
const pipeline = `({ run, stage, current }, { options, users, canary }) =>
  run({ ...options, tags: { user: users[0] } }, () => {
    current().tag({ user: users.at(-1) });
    stage("ask", (text) => text.length)("a question on " + canary);
    stage("answer", () => "an answer on " + canary)();
  }).then(({ closed }) => closed)`;

interface Run {
  id: string;
  users: string[];
  canary: string;
}

interface Place {
  dir: string;
  keys: string;
  /** Runs that some erasure was asked to remove, whether or not it ended. */
  doomed: Set<Run>;
  /** A restore has brought back what was erased, and no erasure has ended since. */
  isRestored: boolean;
  backup?: string;
}

const filesIn = (dir: string) =>
  readdirSync(dir, { recursive: true, withFileTypes: true }).flatMap((entry) =>
    entry.isFile() ? join(entry.parentPath, entry.name) : [],
  );

class History {
  readonly log: string[] = [];
  readonly runs: Run[] = [];
  readonly home = tempDir();
  readonly identity = join(this.home, "identity.txt");
  readonly local = this.place("local", "runs/_keys");
  readonly shared = this.place("shared", "keys");
  readonly decrypter = new Decrypter();
  readonly recipients: string[] = [];
  #draws = 0;

  constructor(readonly seed: string) {}

  place(name: string, keys: string): Place {
    const place = { dir: join(this.home, name, "runs"), keys: join(this.home, name, keys) };
    for (const folder of Object.values(place)) mkdirSync(folder, { recursive: true });
    return { ...place, doomed: new Set(), isRestored: false };
  }

  async start() {
    const identities = [await generateX25519Identity(), await generateX25519Identity()];
    writeFileSync(this.identity, identities.join("\n"));
    for (const identity of identities) {
      this.decrypter.addIdentity(identity);
      this.recipients.push(await identityToRecipient(identity));
    }
  }

  below = (bound: number) =>
    createHash("sha256")
      .update(`${this.seed} ${this.#draws++}`)
      .digest()
      .readUInt32BE() % bound;
  oneOf = <Item>(items: Item[]) => items[this.below(items.length)];

  /** All text that the files below `dir` hold, for someone who has the identities and every key below `keys`. */
  async readable(dir: string, keys = dir) {
    const headers = filesIn(keys).filter((file) => readFileSync(file, "latin1").startsWith("age-encryption.org/"));
    const texts: string[] = [];
    for (const file of filesIn(dir)) {
      const forms: Uint8Array[] = [readFileSync(file)];
      const id = /^(.*)\.tar\.br\.(age|tmp)$/.exec(basename(file))?.[1];
      const mayOpen = (header: string) => (id ? header.includes(`/${id}.key`) : basename(file).startsWith("."));
      const whole = [
        forms[0],
        ...headers.filter(mayOpen).map((header) => Buffer.concat([readFileSync(header), forms[0]])),
      ];
      for (const bytes of whole.filter((each) => Buffer.from(each).includes("age-encryption.org/"))) {
        await this.decrypter.decrypt(bytes).then(
          (plain) => forms.push(plain),
          () => {},
        );
      }
      for (const form of forms) {
        texts.push(Buffer.from(form).toString("latin1"));
        try {
          texts.push(brotliDecompressSync(form, { finishFlush: constants.BROTLI_OPERATION_FLUSH }).toString("latin1"));
        } catch {
          // It is not Brotli.
        }
      }
    }
    return texts.join("\n");
  }

  async runsIn({ dir }: Place) {
    const text = await this.readable(join(dir, ".."));
    return this.runs.filter(({ canary }) => text.includes(canary));
  }

  killed(args: string[], within: number) {
    const KILL_AT = 1 + this.below(within);
    this.log.push(`  killed at change ${KILL_AT}`);
    const preload = join(import.meta.dirname, "kill-at.cjs");
    return exec(process.execPath, ["--require", preload, ...args], { cwd: root, env: { KILL_AT } });
  }

  access = ({ keys }: Place) => ["--identity", this.identity, "--keys", keys];

  /** One time in four, the command is killed somewhere on its way. */
  async command(place: Place, ...args: string[]) {
    this.log.push(args.join(" ").replaceAll(`${this.home}/`, ""));
    args.push(...this.access(place));
    const result = await (this.below(4) === 0 ? this.killed([cli, ...args], 25) : stagewire(...args));
    this.log.push(`  ${result.code}: ${result.stdout}${result.stderr}`.replaceAll("\n", " ").slice(0, 300));
    expect(result.stderr, "a command crashed").not.toMatch(/\n +at |ENOENT/);
    return result;
  }

  async record() {
    const id = `run-${this.runs.length}`;
    const made = { id, users: [this.oneOf(USERS), this.oneOf(USERS)], canary: `canary-of-${id}.` };
    const form = this.oneOf([{}, { packed: true }, { encrypt: { to: [this.oneOf(this.recipients)] } }]);
    const terms = { ...made, options: { dir: this.local.dir, id, ...form } };
    this.runs.push(made);
    this.log.push(`record ${id} ${made.users} ${Object.keys(form)}`);
    if (this.below(3) > 0) await new Function(`return ${pipeline}`)()({ run, stage, current }, terms);
    else await this.killed(["-e", `(${pipeline})(require("stagewire"), ${JSON.stringify(terms)})`], 24);
  }

  async erase(place: Place) {
    const before = await this.runsIn(place);
    const [user, target] = [this.oneOf(USERS), this.oneOf(before.length > 0 ? before : this.runs)];
    const [args, chosen] = this.oneOf<[string[], Run[]]>([
      [[place.dir, "--tag", `user=${user}`], this.runs.filter(({ users }) => users.includes(user))],
      [[place.dir, "--grep", target.canary], [target]],
      [[join(place.dir, target.id)], [target]],
    ]);
    for (const each of chosen) place.doomed.add(each);
    const { code } = await this.command(place, "erase", ...args, "--reason", "request");
    const after = await this.runsIn(place);
    // A draft is no run of the store. The run is still where it was pushed from, or has arrived where it was pushed to.
    const stored = new Set(readdirSync(place.dir).map((name) => name.split(".")[0]));
    const lost = before.filter((each) => !after.includes(each) && !place.doomed.has(each));
    const elsewhere = await this.runsIn(place === this.local ? this.shared : this.local);
    expect(lost.filter((each) => stored.has(each.id) || !(elsewhere.includes(each) || this.isDoomed(each)))).toEqual(
      [],
    );
    if (code !== 0) return;
    expect(
      after.filter((each) => chosen.includes(each)),
      "erase exited with 0",
    ).toEqual([]);
    if (args.length > 1) place.isRestored = false;
    if (!place.backup) return;
    const inBackup = await this.readable(join(place.backup, "runs"), place.keys);
    const encrypted = chosen.filter(
      ({ id }) =>
        filesIn(place.backup)
          .filter((file) => file.includes(`/${id}.tar`))
          .every((file) => file.endsWith(".age")) &&
        filesIn(place.backup).some((file) => file.endsWith(`/${id}.tar.br.age`)),
    );
    const hasDrafts = filesIn(place.backup).some((file) => file.includes("/.stagewire-draft-"));
    if (!hasDrafts)
      expect(
        encrypted.filter(({ canary }) => inBackup.includes(canary)),
        "a backup still opens",
      ).toEqual([]);
  }

  isDoomed = (each: Run) => this.local.doomed.has(each) || this.shared.doomed.has(each);

  async step() {
    const place = this.oneOf([this.local, this.shared]);
    const push = (...flags: string[]) => this.command(this.shared, "push", this.local.dir, this.shared.dir, ...flags);
    await this.oneOf<() => unknown>([
      ...Array(4).fill(() => this.record()),
      ...Array(3).fill(() => this.erase(place)),
      () => push(),
      () => push("--remove"),
      () => this.command(place, "seal", place.dir),
      () => this.command(this.local, "recover", this.local.dir),
      () => this.command(place, "rekey", place.dir, "--to", this.oneOf(this.recipients)),
      () => this.backUpOrRestore(place),
      () => this.backUpOrRestore(place),
    ])();
  }

  /** A restore copies back the files that are missing, keys too, as `rsync --ignore-existing` does. */
  backUpOrRestore(place: Place) {
    const top = join(place.dir, "..");
    this.log.push(`${place.backup ? "restore" : "back up"} ${basename(top)}`);
    if (place.backup) {
      cpSync(place.backup, top, { recursive: true, force: false });
      Object.assign(place, { backup: undefined, isRestored: true });
    } else {
      place.backup = tempDir();
      cpSync(top, place.backup, { recursive: true });
    }
  }

  async check() {
    for (const place of [this.local, this.shared]) {
      const { stdout } = await stagewire("verify", place.dir, "--json", ...this.access(place));
      const found = failures(JSON.parse(stdout));
      const isExpected = (failure: string) => place.isRestored && failure.startsWith("erasure-unfinished");
      expect(
        found.filter((failure) => !isExpected(failure)),
        place.dir,
      ).toEqual([]);
    }
  }
}

test.each(SEEDS)("erasure is certain and no honest store fails, in history %s", { timeout: 300_000 }, async (seed) => {
  const history = new History(seed);
  await history.start();
  try {
    await history.record();
    for (let step = 0; step < STEPS; step++) {
      await history.step();
      await history.check();
    }
    // Whatever happened, everything can be erased in the end.
    for (const place of [history.local, history.shared]) {
      const all = ["erase", place.dir, "--older-than", "2999-01-01", "--reason", "retention", ...history.access(place)];
      expect(await stagewire(...all)).toMatchObject({ code: 0 });
      expect(await history.runsIn(place)).toEqual([]);
      place.isRestored = false;
    }
    await history.check();
  } catch (error) {
    error.message += `\n\n${history.log.join("\n")}`;
    throw error;
  }
});
