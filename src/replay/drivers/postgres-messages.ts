// The messages of PostgreSQL's wire protocol, version 3.
import { type Column, type ResultSet, rowKeysOf } from "../../capture/index.js";

export function int(bytes: 2 | 4, value: number): Buffer {
  const buffer = Buffer.alloc(bytes);
  if (value < 0) buffer.writeIntBE(value, 0, bytes);
  else buffer.writeUIntBE(value, 0, bytes);
  return buffer;
}

/** A string is sent with a NUL at its end. */
export function message(type: string, ...parts: (string | Buffer)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(`${part}\0`) : part)));
  return Buffer.concat([Buffer.from(type), int(4, body.length + 4), body]);
}

export function rowDescription(columns: Column[] | undefined): Buffer {
  if (!columns) return message("n");
  const fields = columns.flatMap(({ name, table = 0, number = 0, type, size = -1, modifier = -1, format }) => [
    name,
    Buffer.concat([
      int(4, table),
      int(2, number),
      int(4, type),
      int(2, size),
      int(4, modifier),
      int(2, format ? 1 : 0),
    ]),
  ]);
  return message("T", int(2, columns.length), ...fields);
}

export function dataRows({ columns = [] }: ResultSet, rows: NonNullable<ResultSet["rows"]>): Buffer[] {
  const keys = rowKeysOf(columns);
  const cell = (text: string | null | undefined): Buffer[] =>
    typeof text === "string" ? [int(4, Buffer.byteLength(text)), Buffer.from(text)] : [int(4, -1)];
  return rows.map((row) => message("D", int(2, keys.length), ...keys.flatMap((key) => cell(row[key]))));
}

const ERROR_CODES =
  `S:severity V:severity C:code M:message D:detail H:hint P:position p:internalPosition q:internalQuery
  W:where s:schema t:table c:column d:dataType n:constraint F:file L:line R:routine`
    .split(/\s+/)
    .map((pair) => pair.split(":") as [string, string]);

export function errorResponse(error: Record<string, string>): Buffer {
  return message("E", ...ERROR_CODES.flatMap(([code, name]) => (name in error ? code + error[name] : [])), "");
}

/** Reads the body of a client's message from its start to its end. */
export class BodyReader {
  #at = 0;

  constructor(private readonly body: Buffer) {}

  bytes(length: number): Buffer {
    this.#at += length;
    return this.body.subarray(this.#at - length, this.#at);
  }

  int32(): number {
    return this.bytes(4).readInt32BE();
  }

  int16(): number {
    return this.bytes(2).readUInt16BE();
  }

  text(): string {
    return this.bytes(this.body.indexOf(0, this.#at) + 1 - this.#at)
      .subarray(0, -1)
      .toString();
  }

  /** A count, and that many items. */
  list<Item>(item: (index: number) => Item): Item[] {
    return Array.from({ length: this.int16() }, (_, index) => item(index));
  }
}
