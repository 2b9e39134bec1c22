import { expect } from "vitest";
import { context } from "../../src/capture/http/owner.js";
import { bodyOf, TestOwner } from "./owner.js";

/** Makes `count` calls at once, each for an owner of its own, with a call for nobody after every fifth. */
export async function crowd(count: number, call: (path: string) => Promise<unknown>) {
  const unknown: string[] = [];
  const witness = (method: string, origin: string) => unknown.push(`${method} ${origin}`);
  const owners = Array.from({ length: count }, () => new TestOwner());
  context().witnesses.add(witness);
  await Promise.all(owners.flatMap((owner, i) => [owner.run(() => call(`/${i}/`)), i % 5 === 4 && call("/nobody")]));
  await Promise.all(owners.map((owner) => owner.ended()));
  context().witnesses.delete(witness);
  expect(owners.flatMap(({ faults }) => faults)).toEqual([]);
  const final = owners.map((owner) => owner.finalize().filter(({ method }) => method !== "CONNECT"));
  const isOwn = (exchange, i: number) => String(bodyOf(exchange.response)).includes(`/${i}/`);
  const wrong = final.filter((exchanges, i) => !exchanges.every((exchange) => isOwn(exchange, i))).length;
  return { final, unknown, wrong };
}

/** Against a server that answers with the path. */
export async function expectOwnCalls(count: number, call: (path: string) => Promise<unknown>, each = 1) {
  const { final, unknown, wrong } = await crowd(count, call);
  const miscounted = final.filter((exchanges) => exchanges.length !== each).length;
  expect({ wrong, miscounted, unknown: unknown.length }).toEqual({ wrong: 0, miscounted: 0, unknown: 0 });
  return final.flat();
}
