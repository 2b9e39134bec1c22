import type { RecordedPin } from "../diff/index.js";
import { VALUE_ENCODING } from "../format/index.js";
import { definitionOf } from "../record/index.js";
import { groupBy } from "../util/index.js";
import type { Exports } from "./module.js";

export interface Exported {
  name: string;
  pin: RecordedPin;
  call(args: unknown[]): unknown;
}

/** By the stages' own names, whatever the exports are called. Exported lists and objects are searched one level deep. */
export function exportedStages(exports: Exports): Map<string, Exported[]> {
  const holders = [exports, ...Object.values(exports)].filter(
    (holder) => Object(holder) === holder && !ArrayBuffer.isView(holder),
  );
  const found = (holders as object[]).flatMap((holder) =>
    membersOf(holder, holder === exports).flatMap((member): Exported[] => {
      const definition = definitionOf(member);
      if (definition === undefined) return [];
      const pin = { ...definition.pin, config: definition.config, encoding: VALUE_ENCODING };
      return [{ name: definition.name, pin, call: (args) => Reflect.apply(member as () => unknown, holder, args) }];
    }),
  );
  return groupBy(found, ({ name }) => name);
}

/** A module's exports may be getters. Those of other objects are not run. */
function membersOf(holder: object, isModule: boolean): unknown[] {
  if (holder instanceof Map || holder instanceof Set) return [...holder.values()];
  if (isModule || Reflect.get(holder, Symbol.toStringTag) === "Module") return Object.values(holder);
  return Object.values(Object.getOwnPropertyDescriptors(holder)).map(({ value }) => value);
}
