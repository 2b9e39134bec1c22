// Every command that needs no outside service, and the library's entries, on a small store and on one a hundred times
// larger. Set BENCH_S3=s3://BUCKET, with the AWS variables, to do the same in a bucket. The stores are left there.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { CLI, here } from "../processes.js";
import { figure, whole } from "../table.js";

const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("\\n"+process.resourceUsage().maxRSS))';
const DESK = here("tasks/commands.js");

const cli = (...args) => ({ args: [CLI, ...args] });
const refused = (...args) => ({ ...cli(...args), code: 2 });
const script = (code, ...args) => ({ args: ["--input-type=module", "-e", code, ...args] });
const library = (entry, body, ...args) =>
  script(`import * as lib from "stagewire/${entry}"; const [, path, more] = process.argv; ${body}`, ...args);

/** Runs the command in this process, asks for the page and its first list, and exits. */
const firstList = (store) =>
  script(
    `process.stdout.write = async (printed) => {
      const address = new URL(String(printed).split("\\n")[0]);
      await (await fetch(address)).text();
      const { runs } = await (await fetch(new URL("/api/runs" + address.search, address))).json();
      process.exit(runs.length > 0 ? 0 : 1);
    };
    await import(process.argv[1]);`,
    CLI,
    "ui",
    store,
  );

/**
 * In the order in which they run. A tenth of the runs arrive after the first seal, as on any day. Those marked `quick`
 * are enough to check the benchmark itself.
 */
export function commandsFor({ store, secret, ids, recipient, local, out }) {
  const [one, other, last] = [ids[3], ids[4], ids.at(-1)].map((id) => `${store}/${id}`);
  const user = ["--tag", "user=u-3"];
  const to = (name) => ["--out", out(name)];
  const isBucket = store.startsWith("s3:");
  return [
    ["push", cli("push", local.early, store), "quick"],
    ["seal", cli("seal", store), "quick"],
    ["push, a tenth more", cli("push", local.late, store), "quick"],
    ["ls", cli("ls", store)],
    ["ls --newest-first --limit 5", cli("ls", store, "--newest-first", "--limit", "5")],
    ["ls --tag", cli("ls", store, ...user), "quick"],
    ["ls --grep", cli("ls", store, "--grep", "order #3:")],
    ["ls --has", cli("ls", store, "--has", "shipped")],
    ["ls --used", cli("ls", store, "--used", "handbook/7.md")],
    ["ls --outcome error", cli("ls", store, "--outcome", "error")],
    ["usage", cli("usage", store)],
    ["changes", cli("changes", store)],
    ["ui, the first list", firstList(store), "quick"],
    ["show RUN", cli("show", one)],
    ["show RUN STAGE", cli("show", one, "retrieve")],
    ["show RUN STAGE --copied", cli("show", one, "model#1", "--copied")],
    ["show --tag", cli("show", store, ...user)],
    ["sources RUN", cli("sources", one)],
    ["diff", { ...cli("diff", one, other), code: 1 }],
    ["replay RUN", cli("replay", one, "--module", DESK)],
    ["rederive RUN", cli("rederive", one, "--module", DESK)],
    ["review RUN", cli("review", one, "--accept", "all")],
    ["verify RUN", cli("verify", one)],
    ["report RUN", cli("report", one, ...to("one.html"))],
    ["export RUN", cli("export", one, ...to("one.zip")), "quick"],
    ["sample --count 5", cli("sample", store, "--count", "5", "--seed", "amber", ...to("sample.zip"))],
    ["keygen", cli("keygen", out("key.pem"))],
    ["sign RUN", cli("sign", last, "--key", out("key.pem"))],
    ["refused: show, no such run", refused("show", `${store}/no-such-run`), "quick"],
    ["refused: export, the file exists", refused("export", store, "--since", "1d", ...to("one.zip"))],
    ["refused: sign, no such key", refused("sign", store, "--key", out("no-such.pem"))],
    ["refused: erase, no reason", refused("erase", store, "--older-than", "1d")],
    ["openRun", library("read", "await lib.openRun(path)", one), "quick"],
    [
      "openRuns, by tag",
      library("read", 'for await (const _ of lib.openRuns(path, { tags: { user: "u-3" } }));', store),
    ],
    ["listSources", library("read", "await lib.listSources(path)", one)],
    ["listCopies", library("read", "await lib.listCopies(path)", one)],
    ["listModelCalls", library("audit", "await lib.listModelCalls(path)", one)],
    ["exportRuns, of one", library("audit", "await lib.exportRuns([path], { out: more })", one, out("library.zip"))],
    !isBucket && ["verify(), of one", library("verify", "await lib.verify(path)", one)],
    ["seal(), of the new tenth", library("store", "await lib.seal(path, { new: true })", store)],
    ["seal, nothing new", cli("seal", store)],
    ["verify STORE", cli("verify", store)],
    ["export STORE", cli("export", store, "--since", "1d", ...to("all.zip"))],
    !isBucket && ["verify ZIP", cli("verify", out("all.zip"))],
    !isBucket && ["report STORE", cli("report", store, ...to("all.html"))],
    !isBucket && ["review STORE", cli("review", store, "--accept", "all")],
    !isBucket && ["recover STORE", cli("recover", store)],
    !isBucket && ["sign STORE", cli("sign", store, "--key", out("key.pem"))],
    ["erase --tag", cli("erase", store, ...user, "--reason", "request 1")],
    ["erase RUN", cli("erase", other, "--reason", "request 2")],
    !isBucket && ["rekey STORE", cli("rekey", secret, "--identity", local.identity, "--to", recipient)],
  ].filter(Boolean);
}

/** Records what `commandsFor` works on. */
export async function recordStores(processes, dir, runs) {
  const identity = await generateIdentity();
  const recipient = await identityToRecipient(identity);
  const local = { early: join(dir, "early"), late: join(dir, "late"), identity: join(dir, "identity.txt") };
  const secret = join(dir, "encrypted");
  mkdirSync(dir, { recursive: true });
  writeFileSync(local.identity, identity, { mode: 0o600 });
  const fill = (options) => processes.ask("record", "commands.fill", options);
  const early = await fill({ dir: local.early, first: 0, count: runs * 0.9 });
  const late = await fill({ dir: local.late, first: runs * 0.9, count: runs * 0.1 });
  await fill({ dir: secret, first: 1, count: runs, recipient });
  return { local, secret, recipient, ids: [...early.ids, ...late.ids], vendor: early.vendor };
}

async function measureProcess(title, { args, code = 0 }, env) {
  const started = performance.now();
  // A child's peak starts at its parent's size, so a shell stands between them.
  const child = spawn("sh", ["-c", '"$@"; exit', "sh", process.execPath, "--import", PRINT_PEAK, ...args], {
    cwd: here("."),
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const [stderr, [exited]] = await Promise.all([text(child.stderr), once(child, "close")]);
  assert.equal(exited, code, `${title} exited with ${exited}: ${stderr}`);
  return { seconds: (performance.now() - started) / 1000, mebibytes: Number(stderr.split("\n").at(-2)) / 1024 };
}

export default async function measure({ dir, processes, size, show }) {
  const sizes = size([10, 1000], [10]);
  const { PATH, BENCH_S3 } = process.env;
  const places = { "On disk": dir, ...(BENCH_S3 && { "On S3": `${BENCH_S3}/bench-${randomUUID()}` }) };
  const aws = BENCH_S3 ? Object.entries(process.env).filter(([name]) => name.startsWith("AWS_")) : [];
  const recorded = [];
  for (const runs of sizes) recorded.push(await recordStores(processes, join(dir, `recorded-${runs}`), runs));

  for (const [place, root] of Object.entries(places)) {
    const rows = new Map();
    for (const stores of recorded) {
      const runs = stores.ids.length;
      const outputs = join(dir, `${place} ${runs}`);
      mkdirSync(outputs);
      const env = { PATH, HOME: dir, DESK_VENDOR: stores.vendor, ...Object.fromEntries(aws) };
      const commands = commandsFor({ ...stores, store: `${root}/store-${runs}`, out: (name) => join(outputs, name) });
      for (const [title, command] of commands.filter(([, , quick]) => size(true, quick))) {
        const { seconds, mebibytes } = await measureProcess(title, command, env);
        rows.set(title, [...(rows.get(title) ?? [title]), figure(seconds), figure(mebibytes)]);
      }
    }
    const head = ["Command", ...sizes.flatMap((runs) => [`${whole(runs)} runs, s`, "Peak, MiB"])];
    show(`${place}: packed runs of a support desk, whole process, once each`, [head, ...rows.values()]);
  }
}
