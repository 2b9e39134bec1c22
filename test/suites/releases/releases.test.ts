// Each folder holds programs that follow one release's user docs. See docs/architecture.md before you change one.
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { describe, expect, onTestFinished, test } from "vitest";
import { startServices } from "../../anchor/stand-ins/index.js";
import { exec, root, tempDir } from "../../support/project.js";
import { ok, rawServer } from "../../support/raw-server.js";
import { consumer, folderWith, typeCheck } from "../package/consumer.js";

const RELEASES = readdirSync(import.meta.dirname).filter((name) => /^\d+\.\d+\.\d+$/.test(name));

const MODEL_ANSWER = JSON.stringify({
  id: "chatcmpl-1",
  model: "gpt-4.1",
  choices: [{ message: { role: "assistant", content: "In 14 days." }, finish_reason: "stop" }],
  usage: { prompt_tokens: 20, completion_tokens: 6, total_tokens: 26 },
});

/** Writes an identity as `age-keygen` does, and gives its recipient. */
async function ageKeygen(file: string) {
  const identity = await generateX25519Identity();
  writeFileSync(file, `${identity}\n`);
  return identityToRecipient(identity);
}

/** The services and keys that the docs name. The services are all on loopback. */
async function environment() {
  const home = tempDir();
  const services = await startServices();
  onTestFinished(services.close);
  const model = await rawServer(({ send }) => send(ok(MODEL_ANSWER, "Content-Type: application/json")));
  writeFileSync(join(home, "tsa-root.pem"), services.roots.tsaRoots[0]);
  writeFileSync(join(home, "trusted_root.json"), services.roots.sigstoreRoots[0]);
  execFileSync("git", ["init", "--quiet", "--bare", join(home, "anchors.git")], { stdio: "pipe" });
  return {
    PATH: [join(consumer, "node_modules/.bin"), process.env.PATH].join(delimiter),
    MODEL_URL: model.origin,
    TSA_URL: services.urls.tsa,
    CALENDAR_URL: services.urls.calendar,
    REKOR_URL: services.urls.rekor,
    TSA_ROOT: join(home, "tsa-root.pem"),
    SIGSTORE_ROOT: join(home, "trusted_root.json"),
    GIT_REMOTE: join(home, "anchors.git"),
    IDENTITY: join(home, "identity.txt"),
    RECIPIENT: await ageKeygen(join(home, "identity.txt")),
    NEXT_IDENTITY: join(home, "next.txt"),
    NEXT_RECIPIENT: await ageKeygen(join(home, "next.txt")),
  };
}

function projectWith(folder: string) {
  const dir = folderWith();
  for (const source of ["support", folder]) cpSync(join(import.meta.dirname, source), dir, { recursive: true });
  return dir;
}

test("the package's own version has a folder", async () => {
  const { version } = await import(join(root, "package.json"));
  expect(RELEASES).toContain(version.replace(/\d+$/, "0"));
});

describe.each(RELEASES)("written for %s", (release) => {
  const programs = readdirSync(join(import.meta.dirname, release)).filter((name) => name.endsWith(".mjs"));

  test.for(programs)("%s runs", async (program) => {
    const options = { cwd: projectWith(release), env: await environment() };
    const { code, stderr } = await exec(process.execPath, [program], options);
    expect(code, stderr).toBe(0);
  });

  test("the docs' TypeScript compiles in a strict project", async () => {
    const options = { module: "nodenext", target: "es2023", moduleDetection: "force", skipLibCheck: true };
    expect(await typeCheck(projectWith(`${release}/types`), options)).toBe("");
  });
});

test.for([
  ['import { gone } from "stagewire";', /export named 'gone'/],
  ['stagewire("verify runs --gone");', /Unknown option '--gone'/],
  ['hasMembers(json("--version"), "version gone");', /lacks gone/],
] as const)("a broken promise is caught: %s", async ([line, message]) => {
  const cwd = projectWith("support");
  writeFileSync(join(cwd, "broken.mjs"), `import { hasMembers, json, stagewire } from "./command.mjs";\n${line}`);
  const result = await exec(process.execPath, ["broken.mjs"], { cwd, env: await environment() });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});
