import { generateKeyPairSync } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportRuns } from "../../src/entry/audit.js";
import { stage } from "../../src/entry/record.js";
import { learnFromFields } from "../../src/redact/head.js";
import { Redactor } from "../../src/redact/redactor.js";
import { cutText, Secrets } from "../../src/redact/secrets.js";
import { CAPACITY } from "../../src/redact/shared.js";
import { withheldTexts } from "../../src/redact/shared-withheld.js";
import { SlidingWindow } from "../../src/redact/windows.js";
import { allBytes, record } from "../record/support.js";
import { tempDir } from "../support/project.js";
import { chunk, chunkedHead, ok, rawServer } from "../support/raw-server.js";

let made = 0;
const random = () => `q7Zk2LmP${++made}xWv4TnB8rYc3`;
const echo = stage("echo", (value) => value);
const hide = stage("hide", (_value) => null, { inputs: [{ withhold: true }] });

test("a run keeps its own guess, however many other runs make", () => {
  const [own, token] = [new Secrets(), random()];
  own.guess(token);
  for (let n = 0; n <= CAPACITY.guessed; n++) new Secrets().guess(random());
  expect([own.cutText(token), new Secrets().cutText(token)]).toEqual(["*".repeat(token.length), token]);
  expect(own.cutTag(token)).toBe(token);
});

test.each([
  ['{"password_confirmation":"%"}', true],
  ['{"passwordRepeat":"%"}', true],
  ["https://app.example/auth/callback?code=%", true],
  ["https://app.example/?code=%&state=xyz1", true],
  ["grant_type=authorization_code&code=%&client_id=a", true],
  ['{"grant_type":"authorization_code","code":"%"}', true],
  ["https://shop.example/basket?code=%", false],
  ['{"code":"%","state":"open"}', false],
  ['{"booking_confirmation":"%"}', false],
])("in %s, the value is cut: %s", (text, isCut) => {
  const value = random();
  expect(cutText(text.replace("%", value))).toBe(text.replace("%", isCut ? "*".repeat(value.length) : value));
});

test.each([
  ["x-vendor-access", random(), true],
  ["x-vendor-access", "3f2b8c1e-9a47-4d6b-b1c5-7e20f9d4a8c3", false],
  ["x-correlation-id", random(), false],
  ["idempotency-key", random(), false],
  ["openai-organization", random(), false],
])("the header %s: %s is cut from the rest of the run: %s", (name, value, isCut) => {
  const secrets = new Secrets();
  learnFromFields({ secrets }, [[name, value]], "request");
  expect(secrets.cutText(value) !== value).toBe(isCut);
});

test.each([
  ["\x02\x9f\x11;pwd=\xc3\x28\xf1k9\x80z\x05\xee", ""],
  ["\x00\x13 Pwd:a1\xfe\xb7x#q\x1b", ""],
  ["\x00\x13;pwd=k\x1b\xfe", ""],
  ["Server=db;Pwd=gr\xfcn7;", "gr\xfcn7"],
  ["A=1\x00DB_PASSWORD=swordfish\x00B=2", "swordfish"],
])("of the bytes %j, the password is %j", (text, password) => {
  const spans = new Secrets().find(Buffer.from(text, "latin1"));
  expect(spans.map(({ start, end }) => text.slice(start, end)).join()).toBe(password);
});

test("a named credential is cut whole, however many windows it crosses", () => {
  const written: Buffer[] = [];
  const openSpool = () => ({ write: (bytes) => written.push(Buffer.from(bytes)), read: () => 0, discard() {} });
  const redactor = new Redactor({ secrets: new Secrets(), openSpool }, new SlidingWindow(2 ** 12, 2 ** 9));
  redactor.append(Buffer.from(`{"password":"${"k9".repeat(6000)}","next":"kept"}`));
  redactor.finish(false);
  expect(Buffer.concat(written).toString()).toBe(`{"password":"${"*".repeat(12_000)}","next":"kept"}`);
});

test("a private key is cut from chunks that end anywhere, but for a few characters at their ends", async () => {
  const pem = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs8", format: "pem" });
  const { dir } = await record(() => void stage("split", (text) => text.match(/.{1,150}/gs))(`The key:\n${pem}`));
  const stored = allBytes(dir);
  const stretches = String(pem)
    .split("\n")
    .slice(1, -2)
    .flatMap((line) => line.match(/.{16}/g) ?? []);
  expect(stretches.filter((stretch) => stored.includes(stretch))).toEqual([]);
});

test.each([URLSearchParams, FormData])("the fields of a withheld %o are withheld", async (Form) => {
  const [form, prompt] = [new Form(), "I was diagnosed\r\nwith lupus"];
  form.append("lang", "en");
  form.append("prompt", prompt);
  const body = Buffer.from(await new Response(form).arrayBuffer());
  const { dir } = await record(() => void [hide(body), echo({ prompt })]);
  expect(allBytes(dir)).not.toContain("lupus");
});

test("a response that stays open does not keep the texts of runs that came after its request", async () => {
  const { origin } = await rawServer(({ send }) => send(chunkedHead(), chunk("hello")));
  const listen = stage("listen", async () => {
    const reader = (await fetch(origin)).body.getReader();
    const texts = withheldTexts();
    for (let n = 0; n < 3; n++) await record(() => hide(`patient ${n} of the day`));
    const left = texts.find(Buffer.from("patient 1 of the day, patient 2 of the day"), { since: 0 });
    await reader.cancel();
    return left;
  });
  expect((await record(listen)).value).toEqual([]);
});

test("a form's CSRF token is cut, and its ordinary codes are not", () => {
  const token = random();
  expect(cutText(`_csrf=${token}&code=SUMMER2024`)).toBe(`_csrf=${"*".repeat(token.length)}&code=SUMMER2024`);
});

test.each([
  ["quotes a prompt", (text) => JSON.parse(text), true],
  ["repeats it", (text) => Promise.reject(new Error(`Cannot answer: ${text}`)), true],
  ["says only what went wrong", () => Promise.reject(new Error("The model is overloaded. Try again later.")), false],
])("a pack without content is refused only for a quotation, if an error %s", async (_, fn, isRefused) => {
  const { dir } = await record(() => stage("ask", fn)("Am I HIV positive, given these results?"));
  const out = join(tempDir(), "pack.zip");
  const code = await exportRuns([dir], { out, content: false }).then(
    () => undefined,
    (error) => error.code,
  );
  expect([code, existsSync(out)]).toEqual(isRefused ? ["quotes-content", false] : [undefined, true]);
});

test("a plain password is cut where a bare `confirm` repeats it, and another value there is kept", async () => {
  for (const text of ['{"password":"hunterfive","confirm":"%"}', "password=hunterfive&confirm=%&next=1"]) {
    expect(cutText(text.replace("%", "hunterfive"))).not.toContain("hunter");
    expect(cutText(text.replace("%", "hunterfive-2"))).toContain("hunterfive-2");
  }
  const { origin } = await rawServer(({ send }) => send(ok("done")));
  const signUp = stage("sign-up", async (fields) => {
    const body = new FormData();
    for (const [name, value] of Object.entries(fields)) body.set(name, value);
    await (await fetch(origin, { method: "POST", body })).text();
  });
  const { dir } = await record(() => signUp({ password: "hunterfive", confirm: "hunterfive", repeat: "weekly" }));
  expect([allBytes(dir).includes("hunterfive"), allBytes(dir).includes("weekly")]).toEqual([false, true]);
});
