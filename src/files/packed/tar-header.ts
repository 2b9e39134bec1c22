// The headers of a POSIX tar (ustar, with pax for what does not fit). Written here, since the recorder loads no package.

export const TAR_BLOCK = 512;

const NAME_BYTES = 100;
const MOST_USTAR_BYTES = 8 ** 11 - 1;
const FIELD = { mode: 100, owner: 108, group: 116, size: 124, time: 136, checksum: 148, type: 156, magic: 257 };
const TYPE = { file: "0", folder: "5", pax: "x" } as const;

/** The zeros that fill an entry's last block. */
export function paddingOf(size: number): number {
  return (TAR_BLOCK - (size % TAR_BLOCK)) % TAR_BLOCK;
}

/** What comes before an entry's bytes. `name` is ASCII; one that ends in a slash is a folder. */
export function tarHeader(name: string, size: number): Buffer {
  const type = name.endsWith("/") ? TYPE.folder : TYPE.file;
  if (name.length <= NAME_BYTES && size <= MOST_USTAR_BYTES) return block(name, size, type);
  const pax = paxRecord("path", name) + paxRecord("size", String(size));
  const shortName = name.slice(0, NAME_BYTES);
  return Buffer.concat([
    block(shortName, pax.length, TYPE.pax),
    Buffer.from(pax),
    Buffer.alloc(paddingOf(pax.length)),
    block(shortName, size > MOST_USTAR_BYTES ? 0 : size, type),
  ]);
}

function block(name: string, size: number, type: string): Buffer {
  const header = Buffer.allocUnsafe(TAR_BLOCK).fill(0);
  const put = (at: number, text: string): number => {
    let sum = 0;
    for (let i = 0; i < text.length; i++) {
      header[at + i] = text.charCodeAt(i);
      sum += text.charCodeAt(i);
    }
    return sum;
  };
  const checksum =
    put(0, name) +
    put(FIELD.mode, type === TYPE.folder ? "0000700" : "0000600") +
    put(FIELD.owner, "0000000") +
    put(FIELD.group, "0000000") +
    put(FIELD.size, octal(size, 11)) +
    put(FIELD.time, octal(Math.floor(Date.now() / 1000), 11)) +
    put(FIELD.checksum, " ".repeat(8)) +
    put(FIELD.type, type) +
    put(FIELD.magic, "ustar\x0000");
  put(FIELD.checksum, `${octal(checksum, 6)}\0`);
  return header;
}

function octal(value: number, digits: number): string {
  return value.toString(8).padStart(digits, "0");
}

/** A record begins with its own length, digits included. */
function paxRecord(key: string, value: string): string {
  const rest = ` ${key}=${value}\n`;
  return `${rest.length + String(rest.length + String(rest.length).length).length}${rest}`;
}
