// A page's sh blocks run in order in one shell, in a project of its own. Most pages start with the store `runs`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, symlinkSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { startServices } from "../../anchor/stand-ins/index.js";
import { tempDir } from "../../support/project.js";
import { ok, rawServer } from "../../support/raw-server.js";
import { consumer } from "../package/consumer.js";
import { useMinio } from "../s3/minio.js";
import { RUN_ELSEWHERE } from "./elsewhere.js";
import { type Block, blocksOf, PAGES } from "./pages.js";

const minio = useMinio();

/** A reader follows these in an empty folder, so they get no files, no store and no services. */
const FROM_SCRATCH = ["README.md", "docs/guide.md"];

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return String(port);
}

const bareEnvironment = () => ({
  PATH: process.env.PATH,
  HOME: tempDir(),
  npm_config_offline: "true",
  npm_config_update_notifier: "false",
});

/** Nothing is inherited but the PATH, so each service that a block can name is one of these, on loopback. */
async function environment() {
  const bare = bareEnvironment();
  const home = bare.HOME;
  const services = await startServices();
  onTestFinished(services.close);
  const model = await rawServer((exchange) => exchange.send(ok("Five days.", "Content-Type: text/plain")));
  writeFileSync(join(home, "tsa-root.pem"), services.roots.tsaRoots[0]);
  writeFileSync(join(home, "trusted_root.json"), services.roots.sigstoreRoots[0]);
  execFileSync("git", ["init", "--quiet", "--bare", join(home, "anchors.git")], { stdio: "pipe" });
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith("AWS_"))),
    ...bare,
    PATH: [join(consumer, "node_modules/.bin"), bare.PATH].join(delimiter),
    MODEL_URL: model.origin,
    PORT: await freePort(),
    MODEL_PORT: await freePort(),
    TSA_URL: services.urls.tsa,
    CALENDAR_URL: services.urls.calendar,
    REKOR_URL: services.urls.rekor,
    TSA_ROOT: join(home, "tsa-root.pem"),
    SIGSTORE_ROOT: join(home, "trusted_root.json"),
    GIT_REMOTE: join(home, "anchors.git"),
    BUCKET: (await minio.bucket()).Bucket,
  };
}

/** A js or ts block that starts with a comment such as `// main.js` is saved under that name when its turn comes. */
function scriptOf({ language, code, place }: Block) {
  const file = code.match(/^\/\/ ([\w.-]+\.m?[jt]s)\n/)?.[1];
  if (language !== "sh") return file ? `cat > "$PROJECT/${file}" <<'END_OF_BLOCK'\n${code}\nEND_OF_BLOCK` : "";
  const isRunHere = (line: string) => !RUN_ELSEWHERE.some(([listed]) => listed.test(line.replace(/\s+#.*/, "")));
  // `set -e` lets a failure pass on the left of `&&`.
  const checked = (line: string) =>
    /^\S.* && .*[^\\&|]$/.test(line) && !code.includes("<<") ? `${line}\n(exit $?)` : line;
  return [`echo "== ${place}"`, 'cd "$PROJECT"', ...code.split("\n").filter(isRunHere).map(checked)].join("\n");
}

/** The guide's ports may be taken on this machine. */
async function onFreePorts(script: string) {
  const ports = { 3000: await freePort(), 3001: await freePort() };
  return script.replace(/\b300[01]\b/g, (port) => ports[port]);
}

async function runBlocks(blocks: Block[], fromScratch = false) {
  const dir = tempDir();
  if (!fromScratch) cpSync(join(import.meta.dirname, "reader"), dir, { recursive: true });
  cpSync(join(consumer, "package.json"), join(dir, "package.json"));
  symlinkSync(join(consumer, "node_modules"), join(dir, "node_modules"));
  const script = [
    "exec 2>&1",
    "trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT",
    "PROJECT=$PWD",
    ...(fromScratch ? [] : ["RUN=$(node fill-store.js)", "export RUN"]),
    ...blocks.map(scriptOf),
  ].join("\n");
  const shell = spawn("bash", ["-euo", "pipefail", "-c", fromScratch ? await onFreePorts(script) : script], {
    cwd: dir,
    env: fromScratch ? bareEnvironment() : await environment(),
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [output, [code]] = await Promise.all([text(shell.stdout), once(shell, "exit")]);
  return { code, output };
}

const withShell = PAGES.filter((page) => blocksOf(page).some(({ language }) => language === "sh"));

test.for(withShell)("%s: its sh blocks run", async (page) => {
  const blocks = blocksOf(page);
  const { code, output } = await runBlocks(blocks, FROM_SCRATCH.includes(page));
  expect(code, output.slice(Math.max(0, output.lastIndexOf(`== ${page}`)))).toBe(0);
  for (const { language, place } of blocks) if (language === "sh") expect(output).toContain(`== ${place}\n`);
});

test.for([
  'stagewire verify "$RUN" --no-such-flag\ntrue',
  'stagewire verify "$RUN" --require signed && true\ntrue',
  'stagewire anchor "$RUN" --tsa "$NO_SUCH_SERVICE"',
  "npm run no-such-script",
])("a block such as %j is caught", async (code) => {
  expect((await runBlocks([{ language: "sh", code, place: "wrong" }])).code).not.toBe(0);
});
