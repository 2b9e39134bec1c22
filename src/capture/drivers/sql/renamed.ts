// A secret's column loses its name under an alias, inside a function, and in the JSON lists that an ORM builds for a relation.
import { surelyNamesCredential } from "../../../redact/index.js";

export interface Renamed {
  /** A secret's column, by its alias. */
  aliases: Map<string, string>;
  /** The items of each list that holds a secret's column. Any other item is `undefined`. */
  lists: (string | undefined)[][];
}

type Token = { kind: string; text: string };

/** Functions that give back their first argument, or nearly. */
const KEEPS_VALUE = /^(coalesce|nullif|min|max|any_value|lower|upper|[blr]trim)$/i;

const secretName = (token: Token | undefined): string | undefined =>
  token?.kind === "word" && surelyNamesCredential(token.text) ? token.text : undefined;

/** Gives nothing if the statement renames no secret. */
export function findRenamed(tokens: readonly Token[]): Renamed | undefined {
  const renamed: Renamed = { aliases: new Map(), lists: [] };
  tokens.forEach(({ text }, at) => {
    if (/^jsonb?_build_array$/i.test(text)) {
      const items = listItems(tokens, at + 2);
      if (items.some(Boolean)) renamed.lists.push(items);
    }
    const name = secretName(tokens[at]);
    const alias = name && resultName(tokens, at);
    // The server folds an alias that is not quoted.
    if (name && alias) renamed.aliases.set(alias.toLowerCase(), name);
  });
  return renamed.aliases.size + renamed.lists.length > 0 ? renamed : undefined;
}

/** The name that the column at `at` has in the result, if that is an alias or the name of a function around it. */
function resultName(tokens: readonly Token[], at: number): string | undefined {
  const textAt = (i: number): string => tokens[i]?.text ?? "";
  let [start, end] = [at, at + 1];
  let wrapper: string | undefined;
  while (textAt(start - 1) === ".") start -= 2;
  for (;;) {
    if (textAt(end) === "::") end += 2;
    if (textAt(start - 1) !== "(" || !KEEPS_VALUE.test(textAt(start - 2))) break;
    start -= 2;
    wrapper = textAt(start);
    for (let depth = 1; depth > 0 && end < tokens.length; end++)
      depth += Number(textAt(end) === "(") - Number(textAt(end) === ")");
  }
  if (/^as$/i.test(textAt(end))) return textAt(end + 1);
  const isBareAlias = tokens[end]?.kind === "word" && /^(,|from|;|)$/i.test(textAt(end + 1));
  return isBareAlias ? textAt(end) : wrapper;
}

function listItems(tokens: readonly Token[], from: number): (string | undefined)[] {
  const items: (string | undefined)[] = [undefined];
  for (let [i, depth] = [from, 0]; i < tokens.length && depth >= 0; i++) {
    const { text } = tokens[i] as Token;
    if (text === "(" || text === "[") depth++;
    else if (text === ")" || text === "]") depth--;
    else if (depth === 0 && text === ",") items.push(undefined);
    else if (depth === 0) items[items.length - 1] ??= secretName(tokens[i]);
  }
  return items;
}

/** Each text in a cell that came from a secret's column, with that column's name. */
export function* renamedIn({ aliases, lists }: Renamed, column: string, cell: string): Generator<[string, string]> {
  const name = aliases.get(column.toLowerCase());
  if (name) yield [cell, name];
  if (lists.length === 0 || !cell.startsWith("[")) return;
  const pending = [parsed(cell)];
  for (const value of pending) {
    if (!Array.isArray(value)) continue;
    for (const item of value) if (Array.isArray(item)) pending.push(item);
    for (const names of lists.filter(({ length }) => length === value.length))
      for (const [i, each] of names.entries()) if (each && typeof value[i] === "string") yield [value[i], each];
  }
}

function parsed(cell: string): unknown {
  try {
    return JSON.parse(cell);
  } catch {
    return undefined;
  }
}
