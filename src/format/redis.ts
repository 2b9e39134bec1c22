// How a Redis command and its reply are stored.

/**
 * A value of RESP. A bulk string is text if it is UTF-8, and otherwise bytes. A simple string is `{ status }`. A
 * double, a big number and a verbatim string keep the server's text. A map lists its keys and values in turn.
 */
export type RedisValue =
  | string
  | Uint8Array
  | number
  | bigint
  | boolean
  | null
  | RedisValue[]
  /** A bulk string that is a whole reply, and whose BOM or line endings would not survive being stored as a text. */
  | { bulk: string }
  | { status: string }
  | { error: string }
  | { double: string }
  | { big: string }
  | { verbatim: string | Uint8Array }
  | { set: RedisValue[] }
  | { map: RedisValue[] }
  /** A bulk string whose key or field is named like a credential. */
  | { name: string; value: string | Uint8Array };
