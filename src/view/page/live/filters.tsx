// The filters of `ls`, as a form whose result is an address.
import type { VNode } from "preact";
import { visible } from "../../model/wording.js";
import type { ViewerSetup } from "../../report/embedded.js";
import { ADDRESS, linkWith } from "./address.js";

type Fields = ViewerSetup["filters"];

const ALWAYS_SHOWN = ["tag", "grep", "since", "outcome"];

export function isFiltered(fields: Fields): boolean {
  return fields.some(({ name }) => ADDRESS.has(name));
}

export function FilterForm({ fields }: { fields: Fields }): VNode {
  const unfiltered = linkWith(Object.fromEntries(fields.map(({ name }) => [name, null])));
  function apply(event: Event & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    const query = new URLSearchParams(unfiltered);
    for (const [name, value] of new FormData(event.currentTarget)) if (value !== "") query.append(name, String(value));
    location.assign(`?${query}`);
  }
  // A filter that is in use has an empty field too, since each may be given several times.
  const inputs = (isMain: boolean): VNode[] =>
    fields.flatMap(({ name, value, help }) => {
      const given = ADDRESS.getAll(name);
      const isEmptyMain = given.length === 0 && ALWAYS_SHOWN.includes(name);
      const texts = isMain ? [...given, ...(isEmptyMain ? [""] : [])] : isEmptyMain ? [] : [""];
      return texts.map((text, at) => (
        <label key={`${name} ${at}`}>
          {name}
          <input name={name} defaultValue={text} placeholder={value} title={visible(help)} autocapitalize="off" />
          {!isMain && <small>{help}</small>}
        </label>
      ));
    });
  return (
    <search>
      <form class="query" onSubmit={apply}>
        <div class="fields">{inputs(true)}</div>
        <details>
          <summary>More filters</summary>
          <div class="fields">{inputs(false)}</div>
        </details>
        <p class="actions">
          <button type="submit" class="primary">
            Filter
          </button>
          {isFiltered(fields) && <a href={unfiltered}>Clear the filters</a>}
        </p>
      </form>
    </search>
  );
}
