// Checks HTTP exchanges (R7): each names bodies that the record has, and marks a body exact only if it is.

import { type Entry, type Exchange, type Message, parseHead } from "../../format/index.js";
import { isBody } from "../../read/index.js";
import { quoted, toLatin1 } from "../../util/index.js";
import { CutCheck } from "./cuts.js";
import type { ExaminedRecord, Findings } from "./findings.js";

type Side = "request" | "response";

export function checkExchanges({ record, file, ours }: ExaminedRecord, findings: Findings): void {
  if (!ours?.exchanges && !record.inputs.some(isBody) && !record.outputs.some(isBody)) return;
  const bodiesOf = (entries: Entry[]): Map<string, Entry> => new Map(entries.filter(isBody).map((e) => [e.name, e]));
  const bodies = { request: bodiesOf(record.inputs), response: bodiesOf(record.outputs) };
  const unclaimed = new Set([...bodies.request.values(), ...bodies.response.values()]);
  const bad = (detail: string): void => findings.fail("exchanges", "bad-exchange", detail, file);

  ours?.exchanges?.forEach((exchange, i) => {
    const problem = stateProblem(exchange);
    if (problem) bad(`exchange ${i + 1} ${problem}`);
    for (const side of ["request", "response"] as const) {
      const message = exchange[side];
      if (!message) continue;
      const body = message.body === undefined ? undefined : bodies[side].get(message.body);
      if (body) unclaimed.delete(body);
      const wrong = bodyProblem(message, body, side);
      if (wrong) bad(`the ${side} of exchange ${i + 1} ${wrong}`);
      checkMessageSecrets(message, `the ${side} of exchange ${i + 1}`, file, findings);
    }
  });
  for (const { name } of unclaimed) bad(`the body ${quoted(name)} belongs to no exchange`);
}

function checkMessageSecrets(message: Message, place: string, file: string, findings: Findings): void {
  const { head, head_cuts, trailers = "", trailer_cuts, unsearched } = message;
  const inHead = head_cuts && new CutCheck(head_cuts).add(toLatin1(head)).problem;
  if (inHead) findings.fail("cuts", "bad-cut", `in the head of ${place}, ${inHead}`, file);
  const inTrailers = trailer_cuts && new CutCheck(trailer_cuts).add(toLatin1(trailers)).problem;
  if (inTrailers) findings.fail("cuts", "bad-cut", `in the trailers of ${place}, ${inTrailers}`, file);
  if (unsearched === undefined) return;
  const detail = `${place} was not all searched for secrets: ${quoted(unsearched)}`;
  findings.notRun("secrets", "body-unsearched", detail, file);
}

function stateProblem({ state, status, response }: Exchange): string | undefined {
  const inHead = response && /^HTTP\/\S+ (\d{3})/.exec(parseHead(response).startLine ?? "")?.[1];
  if (inHead && status !== undefined && inHead !== status)
    return `has the status ${status}, but its head says ${inHead}`;
  if (state === "complete" && !response) return "is called complete, but has no response";
  return state === "failed" && response ? "is said to have had no response, but has one" : undefined;
}

function bodyProblem(message: Message, body: Entry | undefined, side: Side): string | undefined {
  if ((message.body === undefined) === (message.no_body === undefined)) return "must have one of body and no_body";
  if (message.body !== undefined && body?.role !== side) {
    return `names the body ${quoted(message.body)}, which the record lacks`;
  }
  if (message.body_exact === "false") return undefined;
  if (body?.cuts?.length) return "is called exact, but has cuts";
  if (body?.partial !== undefined) return "is called exact, but is partial";
  if (message.decoded) return "is called exact, but was decoded";
  return body || message.no_body === "empty" ? undefined : "is called exact, but its body is not kept";
}
