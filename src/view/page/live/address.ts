// The view and its filters are in the address's query, and the open run is in its fragment.

import type { Queries } from "../../server/queries.js";

export type Parameters = Record<string, string | null | undefined>;
export type QueryAnswer<Name extends keyof Queries> = Awaited<ReturnType<Queries[Name]>>;

export const ADDRESS = new URLSearchParams(location.search);

function changed(from: URLSearchParams, changes: Parameters): URLSearchParams {
  const query = new URLSearchParams(from);
  for (const [name, value] of Object.entries(changes)) {
    if (typeof value === "string") query.set(name, value);
    else query.delete(name);
  }
  return query;
}

/** A link to a view that has none of the present filters. */
export function linkToView(parameters: Parameters): string {
  return `?${changed(new URLSearchParams(), { token: ADDRESS.get("token"), ...parameters })}`;
}

/** A link that keeps the present filters, and starts at the first page unless it says otherwise. */
export function linkWith(changes: Parameters): string {
  return `?${changed(ADDRESS, { after: null, at: null, ...changes })}`;
}

export async function ask<Name extends keyof Queries>(
  name: Name,
  parameters: Parameters,
  signal?: AbortSignal,
): Promise<QueryAnswer<Name>> {
  const response = await fetch(`/api/${name}?${changed(ADDRESS, parameters)}`, { signal }).catch(() => {
    throw new Error("The viewer does not answer. Start stagewire ui again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
