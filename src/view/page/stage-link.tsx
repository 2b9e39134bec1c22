import { createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import type { StoredRecord } from "../../read/index.js";
import { titleOf } from "../model/outcome.js";
import { visible } from "../model/wording.js";
import { linkTo } from "./route.js";

/** The id of the run that is shown. */
export const OpenRun = createContext("");

export function StageLink({ stored }: { stored: StoredRecord }): VNode {
  return (
    <a href={linkTo({ run: useContext(OpenRun), stage: stored.node })}>
      <bdi>{visible(titleOf(stored))}</bdi>
    </a>
  );
}
