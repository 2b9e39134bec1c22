import { expect, test } from "vitest";
import { canary, capture, storedText } from "../../wire/owner.js";
import { CLIENTS } from "./clients.js";
import { answerTo, ECHO_KEY, serveVendors } from "./vendors.js";

test.each(CLIENTS)(
  "$name",
  async (c) => {
    const { origin } = await serveVendors(c.protocol);
    const key = canary();
    const r = await capture(() => c.ask(origin, key, ECHO_KEY));
    expect(r.value).toBe(answerTo(ECHO_KEY, key));
    expect(r.exchanges.map((e) => [e.transport, e.state, e.reason, e.request.inexact, e.response.body_exact])).toEqual([
      [c.transport, "complete", undefined, undefined, "false"],
    ]);
    expect(storedText(r.exchanges)).not.toContain(key);
  },
  5000,
);
