import { ServerResponse } from "node:http";
import { expect, test } from "vitest";
import { ClassPatcher } from "../../../src/integrations/register/class-patcher.js";

test("a patch runs once, although each replay of a script asks for the classes to be patched", () => {
  ClassPatcher.patchClasses();
  ClassPatcher.patchClasses();
  const response = new ServerResponse({ method: "GET" } as any);
  const seen: unknown[] = [];
  new ClassPatcher({} as any).patch(response, "write", (original, chunk) => {
    seen.push(chunk);
    return original(chunk);
  });
  response.write("hello");
  expect(seen).toEqual(["hello"]);
});
