// Which run and stage are open. It lives in the address, so that Back and a bookmark work.

import { createContext, type VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import type { StoredRecord } from "../../read/index.js";
import { stageTitle } from "../model/stage.js";
import { visible } from "../model/wording.js";
import { useEvent } from "./hooks.js";

export interface Route {
  run?: string;
  stage?: string;
}

export function linkTo({ run, stage }: Route): string {
  return `#${new URLSearchParams({ ...(run !== undefined && { run }), ...(stage !== undefined && { stage }) })}`;
}

const current = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEvent("hashchange", () => setRoute(current()));
  // A link to the current address fires no hashchange, but should still scroll to its target.
  useEvent("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")?.href === location.href) setRoute(current());
  });
  return route;
}

/** The id of the run that is shown. */
export const ShownRunId = createContext("");

export function StageLink({ stored }: { stored: StoredRecord }): VNode {
  return (
    <a href={linkTo({ run: useContext(ShownRunId), stage: stored.node })}>
      <bdi>{visible(stageTitle(stored))}</bdi>
    </a>
  );
}
