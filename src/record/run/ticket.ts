// A ticket carries a run's id and tags to a job in another process: `sw1:RUN_ID?user=u-17&plan=pro;`.
import { isPortableName, LIMITS, type Tags } from "../../format/index.js";
import { warn } from "../errors.js";
import { isTagName } from "./tags.js";

/** The last character shows that nothing was cut off: `user=u-1` is the start of `user=u-17`, and another user. */
const TICKET = /^sw1:([^?]+)\?([\w%*+.=&-]*);$/;

export interface Ticket {
  id: string;
  tags: Tags;
}

/** `tags` must be as they are stored, so without secrets or withheld data. */
export function formatTicket({ id, tags }: Ticket): string {
  return `sw1:${id}?${new URLSearchParams(tags)};`;
}

/** A ticket comes out of a queue, so a bad one only warns. `own` are the run's other tags, which it must leave room for. */
export function parseTicket(given: unknown, own: Tags): Ticket | undefined {
  // A job that was queued outside any run has none, which a queue may store as null.
  if (given === undefined || given === null) return undefined;
  const [, id = "", query] = (typeof given === "string" && TICKET.exec(given.trim())) || [];
  const tags = Object.fromEntries(new URLSearchParams(query));
  if (!isPortableName(id) || !Object.keys(tags).every(isTagName)) {
    return refuse("is not one that current().ticket() made. Pass that string on whole and unchanged");
  }
  if (Object.keys({ ...tags, ...own }).length > LIMITS.tagsInRun) {
    return refuse(`would give the run more than ${LIMITS.tagsInRun} tags. Give the run fewer of its own`);
  }
  return { id, tags };
}

/** The message does not quote the ticket, which may be anything, even a secret. */
function refuse(problem: string): undefined {
  warn("bad-ticket", `A run's ticket ${problem}. The run goes on, without the ticket's citation and tags.`);
}
