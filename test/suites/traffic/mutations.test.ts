import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { SERVICE } from "../register/service.js";
import { MISTAKES, REFACTORS } from "./changes.js";
import { recordService } from "./recorded.js";

vi.setConfig({ maxConcurrency: 2 });

const NEW_PROMPTS = {
  chat: { edit: ["a support agent.", "a support agent. Be brief."], shows: "In short" },
  tickets: { edit: ["Route the ticket", "All is urgent. Route the ticket"], shows: "priority" },
};
const names = existsSync(SERVICE) || process.env.CI === "true" ? ["chat", "tickets"] : ["tickets"];

describe.each(names)("%s", (name) => {
  let service: Awaited<ReturnType<typeof recordService>>;
  let recorded: ReturnType<typeof service.effects>;
  beforeAll(async () => {
    service = await recordService(name, 2);
    recorded = service.effects();
    return service.close;
  }, 120_000);

  test("the same code passes", async () => {
    const { code, report, text } = await service.replay();
    expect([code, report?.summary.pass], text).toEqual([0, service.runs]);
  });

  test.concurrent.for(MISTAKES[name])("fails: %s", async ([, ...edit]) => {
    const { code, report, text } = await service.replay({ cwd: service.edited(...edit) });
    expect([code, report?.summary.result], text).toEqual([1, "FAIL"]);
  });

  test.concurrent.for(REFACTORS[name])("passes: %s", async ([, ...edit]) => {
    const { code, report, text } = await service.replay({ cwd: service.edited(...edit) });
    expect([code, report?.summary.pass], text).toEqual([0, service.runs]);
  });

  test("nothing of all that reached a real server, though the recording did", () => {
    for (const server of ["database", "redis", "model"]) expect(recorded[server].bytes).toBeGreaterThan(0);
    expect(recorded.refunds.length > 0).toBe(name === "chat");
    expect(service.effects()).toEqual(recorded);
  });

  test("a new prompt goes to the live model alone, and its answers are the next baseline", async () => {
    const { edit, shows } = NEW_PROMPTS[name];
    const cwd = service.edited("server.mjs", ...edit);
    const out = join(cwd, "next");
    const { code, text } = await service.replay({ cwd, more: ["--live", service.modelOrigin, "--out", out] });
    expect(code, text).toBe(1);
    expect(text).toContain(shows);
    const after = service.effects();
    expect(after.model.bytes).toBeGreaterThan(recorded.model.bytes);
    expect({ ...after, model: recorded.model }).toEqual(recorded);
    const next = await service.replay({ cwd, from: out });
    expect([next.code, next.report?.summary.pass], next.text).toEqual([0, service.runs]);
  });

  test("the same code passes with every server stopped", async () => {
    await service.stopServers();
    const { code, text } = await service.replay();
    expect(code, text).toBe(0);
  });
});
