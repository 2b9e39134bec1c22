// Reads just enough of a statement to say which column each of its parameters and literals belongs to.
import { mayNameCredential, surelyNamesCredential } from "../../../redact/index.js";
import { findRenamed, type Renamed } from "./renamed.js";

export interface Statement {
  /** With the literals that belong to a secret's column overwritten. */
  text: string;
  /** By a parameter's index. */
  names: (string | undefined)[];
  parameterCount: number;
  /** Whether the application's data may be in the text itself. */
  hasLiterals: boolean;
  /** Why its traffic is more than a statement and its rows, if it is. */
  unsupported?: string;
  renamed?: Renamed;
}

interface Token {
  kind: "word" | "parameter" | "literal" | "sign";
  text: string;
  at: number;
}

const TOKEN =
  /(--.*|\/\*[\s\S]*?(?:\*\/|$))|([Ee]'[^'\\]*(?:(?:\\[\s\S]|'')[^'\\]*)*'?|'[^']*(?:''[^']*)*'?|\$((?:[A-Za-z_]\w*)?)\$[\s\S]*?(?:\$\3\$|$)|\d[\d.]*)|(\$\d+)|"([^"]*)"|([\p{L}_][\p{L}\d_$]*)|::|[<>=!~]+|\S/gu;
const COMPARISON = /^([<>=!~]+|like|ilike|in)$/i;
/** These end an operand, so no comparison reaches across one. */
const CLAUSE = /^(and|or|where|set|from|select|on|when|then|else|end|limit|offset|returning|order|group|having|;)$/i;
/** How many tokens may lie between a value and its comparison. */
const REACH = 24;
const MAX_CACHED = 1000;
const MAX_CACHED_LENGTH = 8192;

const cache = new Map<string, Statement>();

export function readStatement(text: string): Statement {
  const known = cache.get(text);
  if (known) return known;
  const statement = read(text);
  if (cache.size >= MAX_CACHED) cache.clear();
  // A text with literals seldom recurs, and its data must not outlive its run.
  if (!statement.hasLiterals && text.length <= MAX_CACHED_LENGTH) cache.set(text, statement);
  return statement;
}

function read(text: string): Statement {
  const tokens: Token[] = [];
  let hasLiterals = false;
  for (const { 0: whole, 1: comment, 2: literal, 4: parameter, 5: quoted, 6: word, index } of text.matchAll(TOKEN)) {
    const kind = literal ? "literal" : parameter ? "parameter" : (quoted ?? word) ? "word" : "sign";
    if (comment || (literal && !/^[01]$/.test(literal))) hasLiterals = true;
    if (!comment) tokens.push({ kind, text: quoted ?? whole, at: index });
  }
  const inserted = insertedColumns(tokens);
  const names: Statement["names"] = [];
  let [kept, from] = ["", 0];
  tokens.forEach(({ kind, text: value, at }, i) => {
    if (kind !== "parameter" && kind !== "literal") return;
    const name = inserted.get(i) ?? comparedColumn(tokens, i);
    if (name === undefined) return;
    const index = Number(value.slice(1)) - 1;
    if (kind === "parameter" && (names[index] === undefined || mayNameCredential(name))) names[index] = name;
    if (kind === "literal" && surelyNamesCredential(name) && !/^(''|\d)$/.test(value)) {
      kept += `${text.slice(from, at)}'${"*".repeat(Math.max(1, value.length - 2))}'`;
      from = at + value.length;
    }
  });
  return {
    text: kept + text.slice(from),
    names,
    parameterCount: tokens.reduce(
      (most, { kind, text }) => (kind === "parameter" ? Math.max(most, +text.slice(1)) : most),
      0,
    ),
    hasLiterals,
    unsupported: whyUnsupported(tokens),
    renamed: findRenamed(tokens),
  };
}

function whyUnsupported(tokens: readonly Token[]): string | undefined {
  let command = "";
  for (const { text } of tokens) {
    command = text === ";" ? "" : command || text.toUpperCase();
    if (command === "LISTEN") return "notifications are not recorded";
    if (command === "START_REPLICATION") return "replication is not recorded";
    if (command === "COPY" && /^std(in|out)$/i.test(text)) return "COPY is not recorded";
  }
  return undefined;
}

/** For `insert into t (a, b) values (…), (…)`, the column of each token among the values. */
function insertedColumns(tokens: readonly Token[]): Map<number, string | undefined> {
  const found = new Map<number, string | undefined>();
  tokens.forEach(({ text }, at) => {
    if (!/^(values|select)$/i.test(text) || tokens[at - 1]?.text !== ")") return;
    const columns: string[] = [];
    for (let i = at - 2; tokens[i]?.kind === "word"; i -= 2) {
      columns.unshift((tokens[i] as Token).text);
      if (tokens[i - 1]?.text !== ",") break;
    }
    const base = /^values$/i.test(text) ? 1 : 0;
    for (let [i, depth, column] = [at + 1, 0, 0]; i < tokens.length && depth >= 0; i++) {
      const token = tokens[i] as Token;
      if (token.text === "(" || token.text === "[") depth++;
      else if (token.text === ")" || token.text === "]") depth--;
      else if (token.text === ",") column = depth < base ? 0 : column + Number(depth === base);
      else if (depth === 0 && CLAUSE.test(token.text)) break;
      else found.set(i, columns[column]);
    }
  });
  return found;
}

/** The column on the other side of the comparison or assignment, as in `lower(email) = lower($1)` and `$1 = u.email`. */
function comparedColumn(tokens: readonly Token[], at: number): string | undefined {
  // As in `alter role app password '…'`.
  if (/^password$/i.test(tokens[at - 1]?.text ?? "")) return "password";
  // The first argument of pgcrypto's `crypt` is a password, wherever the result goes.
  if (/^crypt$/i.test(tokens[at - 2]?.text ?? "")) return "password";
  for (const step of [-1, 1]) {
    const near = operand(tokens, at, step);
    const sign = at + step * (near.length + 1);
    if (!COMPARISON.test(tokens[sign]?.text ?? "")) continue;
    const columns = operand(tokens, sign, step).filter((i) => isColumn(tokens, i));
    if (columns[0] !== undefined) return tokens[columns[0]]?.text;
  }
  return undefined;
}

/** The indices of the tokens from `at`, in one direction, up to a comparison or the end of the clause. */
function operand(tokens: readonly Token[], at: number, step: number): number[] {
  const indices: number[] = [];
  for (let i = at + step; tokens[i] && indices.length < REACH; i += step) {
    const { text } = tokens[i] as Token;
    if (COMPARISON.test(text) || CLAUSE.test(text) || (step > 0 && text === ",")) break;
    indices.push(i);
  }
  return indices;
}

/** Not a function, a table or a type. */
function isColumn(tokens: readonly Token[], at: number): boolean {
  const [before, token, after] = [tokens[at - 1]?.text, tokens[at] as Token, tokens[at + 1]?.text];
  return token.kind === "word" && before !== "::" && after !== "(" && after !== "." && !/^not$/i.test(token.text);
}
