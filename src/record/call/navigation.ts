// Next.js's redirect(), notFound(), forbidden() and unauthorized() answer a request by throwing. None is a failure.
import type { Field } from "../../format/index.js";
import { isObjectOrFunction } from "../errors.js";
import { dataProperty } from "../value/kinds.js";

const REDIRECT = /^NEXT_REDIRECT;(?:push|replace);([^\r\n]*);(3\d\d);$/;
/** Next.js 14 has only the first form. */
const HTTP_ERROR = /^NEXT_NOT_FOUND$|^NEXT_HTTP_ERROR_FALLBACK;(4\d\d)$/;

/** The response that Next.js makes of `thrown`, if it is one of those signals. */
export function navigationOf(thrown: unknown): { status: number; fields: Field[] } | undefined {
  const digest = isObjectOrFunction(thrown) && dataProperty(thrown, "digest");
  if (typeof digest !== "string") return undefined;
  const [, location = "", status] = REDIRECT.exec(digest) ?? [];
  if (status) return { status: Number(status), fields: [["location", location]] };
  const refusal = HTTP_ERROR.exec(digest);
  return refusal ? { status: Number(refusal[1] ?? 404), fields: [] } : undefined;
}
