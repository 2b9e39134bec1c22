import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { join } from "node:path";
import { bundle, grow } from "../growing.js";
import { CLI } from "../processes.js";
import { interleave } from "../sampling.js";
import { figure, whole } from "../table.js";
import { CHUNKS_IN_DOCUMENT, chunkOf, nameOf, WANTED } from "../tasks/sources.js";

const PRINT_CPU =
  'data:text/javascript,process.on("exit",()=>{const{user,system}=process.cpuUsage();console.error((user+system)/1000)})';

export default async function measure({ dir, processes, size, show, target }) {
  const [documents, real, all] = [size(50_000, 50), size(1000, 20), size(100_000, 200)];
  const ratioTarget = (measure, ratio, most) => target(measure, `${figure(ratio)}×`, `at most ${most}×`, ratio <= most);
  async function command(...args) {
    const { wall, stdout, stderr } = await processes.time(process.execPath, [
      "--import",
      PRINT_CPU,
      CLI,
      ...args,
      "--json",
    ]);
    return { wall, cpu: Number(stderr), answer: JSON.parse(stdout) };
  }

  let copies = 0;
  const naming = await interleave(["unnamed", "named"], { rounds: size(7, 1), warmUp: size(1, 0) }, (name) => {
    const options = { dir: join(dir, `ingest-${copies++}`), documents: size(1000, 10), named: name === "named" };
    return processes.ask(name, "sources.ingest", options);
  });
  const added = 100 * (naming.named.wall / naming.unnamed.wall - 1);
  target("Naming documents adds to a recorded ingest", `${figure(added)}%`, "at most 10%", added <= 10);

  const [plain, small, large] = ["plain", "small", "large"].map((name) => join(dir, name));
  const few = await processes.ask("small", "sources.ingest", { dir: small, documents: documents / 10 });
  const many = await processes.ask("large", "sources.ingest", { dir: large, documents });
  const growth = many.mebibytes - few.mebibytes;
  const ofTenTimes = `An ingest of ${whole(documents)} documents, against a tenth of that: memory`;
  target(ofTenTimes, `${figure(growth)} MiB more`, "under 16 MiB more", growth < 16);

  const ask = (store, runs) => processes.ask("ask", "sources.ask", { dir: store, runs, documents: documents / 10 });
  for (const store of [small, large]) await command("seal", store);
  const [rounds, batch] = [size(5, 1), size(200, 20)];
  const sealing = await interleave([small, large], { rounds }, async (store) => {
    const { last } = await ask(store, batch);
    return { ...(await command("seal", store, "--new")), last };
  });
  assert.equal(rounds * batch, real);
  const sealRatio = sealing[large].wall / sealing[small].wall;
  ratioTarget("Sealing new query runs, with ten times the chunks", sealRatio, 1.5);

  await ask(plain, real);
  await command("seal", plain);
  const catalog = await bundle(dir, "with");
  await grow(catalog, plain, all - real);
  await grow(catalog, large, all - real, (run, n) => withOtherChunks(run, n, documents));

  const tenth = ({ runs }) => assert.equal(runs.length, real / 10);
  const questions = {
    "ls --tag, in a store with no ingest": [["ls", plain, "--tag", "user=user-7"], tenth],
    "ls --tag": [["ls", large, "--tag", "user=user-7"], tenth],
    "sources of one run": [
      ["sources", join(large, sealing[large].samples[0].last)],
      ({ sources }) => assert.equal(sources.length, 5),
    ],
    "ls --used": [["ls", large, "--used", nameOf(WANTED)], tenth],
    changes: [["changes", large], ({ changes }) => assert.equal(changes.length, 1)],
  };
  const asking = await interleave(Object.keys(questions), { rounds: size(5, 1) }, async (name) => {
    const [args, check] = questions[name];
    const { answer, ...times } = await command(...args);
    check(answer);
    return times;
  });
  const times = {
    "An ingest without names": naming.unnamed,
    "The same with names": naming.named,
    [`Sealing ${batch} query runs, with a tenth of the chunks`]: sealing[small],
    "The same with all chunks": sealing[large],
    ...asking,
  };
  show(`${whole(documents * CHUNKS_IN_DOCUMENT)} chunks and ${whole(all)} query runs`, [
    ["Measure", "ms", "ms of CPU"],
    ...Object.entries(times).map(([name, { wall, cpu }]) => [name, figure(wall), figure(cpu)]),
  ]);
  const [withoutIngest, byTag, ...others] = Object.keys(questions);
  ratioTarget("ls --tag, against a store with no ingest", asking[byTag].wall / asking[withoutIngest].wall, 1.1);
  for (const name of others) ratioTarget(`${name}, against ls --tag`, asking[name].wall / asking[byTag].wall, 2);
}

/** A made-up run retrieves chunks from all over the store, but none of the document that is looked for. */
function withOtherChunks(rows, n, documents) {
  const digestAt = (at) => `sha256:${hash("sha256", chunkOf(1 + (((n * 7 + at) * 7919) % (documents - 1)), at % 10))}`;
  return { ...rows, uses: rows.uses.map((use, at) => ({ ...use, digest: digestAt(at) })) };
}
