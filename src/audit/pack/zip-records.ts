// The fixed records of a zip (PKWARE's APPNOTE, §4.3), with zip64 only where a number does not fit.
// No library writes them for us: zip.js holds 5 KB for each entry until it closes, and fflate has no zip64.

export interface ZipEntry {
  /** Ends in a slash for a folder. */
  path: string;
  /** Where its local header starts. */
  offset: number;
  isDeflated: boolean;
  /** Its CRC and sizes follow its bytes, in a `dataDescriptor`. Such an entry must be smaller than 4 GiB. */
  isStreamed?: boolean;
  crc: number;
  size: number;
  storedSize: number;
}

/** 1980-01-01, the earliest time that a zip can hold. A fixed time makes packs reproducible byte for byte. */
const EPOCH = 0x00210000;
/** In a field of 16 or 32 bits, these say that the number is in a zip64 record. */
const [MAX_16, MAX_32] = [0xffff, 0xffffffff];
const VERSION = { stored: 10, deflated: 20, zip64: 45 };
const MADE_ON_UNIX = 0x0300;
const FLAG = { dataDescriptor: 0x0008, utf8: 0x0800 };
/** Unix modes 644 and 755, and the MS-DOS bit for a folder. */
const ATTRIBUTES = { file: 0x81a40000, folder: 0x41ed0010 };

export function localHeader(entry: ZipEntry): Buffer {
  const name = Buffer.from(entry.path);
  const extra = zip64Field(isLarge(entry) ? [entry.size, entry.storedSize] : []);
  const known = entry.isStreamed ? { ...entry, crc: 0, size: 0, storedSize: 0 } : entry;
  return record([[4, 0x04034b50], ...commonFields(known, name, extra)], name, extra);
}

export function dataDescriptor({ crc, storedSize, size }: ZipEntry): Buffer {
  return record([0x08074b50, crc, storedSize, size].map((value) => [4, value]));
}

export function directoryHeader(entry: ZipEntry): Buffer {
  const { path, size, storedSize, offset } = entry;
  const name = Buffer.from(path);
  const extra = zip64Field([...(isLarge(entry) ? [size, storedSize] : []), ...(offset >= MAX_32 ? [offset] : [])]);
  const fields: Field[] = [
    [4, 0x02014b50],
    [2, MADE_ON_UNIX],
    ...commonFields(entry, name, extra),
    [6, 0], // No comment, the first disk, no internal attributes.
    [4, path.endsWith("/") ? ATTRIBUTES.folder : ATTRIBUTES.file],
    [4, Math.min(offset, MAX_32)],
  ];
  return record(fields, name, extra);
}

/** What follows a directory of `size` bytes that starts at `offset`. */
export function directoryEnd(entries: number, offset: number, size: number): Buffer {
  const end = record([
    [4, 0x06054b50],
    [4, 0], // One disk.
    [2, Math.min(entries, MAX_16)],
    [2, Math.min(entries, MAX_16)],
    [4, Math.min(size, MAX_32)],
    [4, Math.min(offset, MAX_32)],
    [2, 0], // No comment.
  ]);
  if (entries < MAX_16 && size < MAX_32 && offset < MAX_32) return end;
  const locator = record([
    [4, 0x07064b50],
    [4, 0],
    [8, offset + size],
    [4, 1], // One disk.
  ]);
  const fields: Field[] = [
    [4, 0x06064b50],
    [8, 44], // The length of the rest.
    [2, VERSION.zip64],
    [2, VERSION.zip64],
    [8, 0], // One disk.
    [8, entries],
    [8, entries],
    [8, size],
    [8, offset],
  ];
  return record(fields, locator, end);
}

function commonFields(entry: ZipEntry, name: Buffer, extra: Buffer): Field[] {
  const { path, isDeflated, isStreamed, crc, size, storedSize, offset } = entry;
  const plainVersion = isDeflated || path.endsWith("/") ? VERSION.deflated : VERSION.stored;
  return [
    [2, isLarge(entry) || offset >= MAX_32 ? VERSION.zip64 : plainVersion],
    [2, (isStreamed ? FLAG.dataDescriptor : 0) | (/[^ -~]/.test(path) ? FLAG.utf8 : 0)],
    [2, isDeflated ? 8 : 0],
    [4, EPOCH],
    [4, crc],
    [4, isLarge(entry) ? MAX_32 : storedSize],
    [4, isLarge(entry) ? MAX_32 : size],
    [2, name.length],
    [2, extra.length],
  ];
}

function isLarge({ size, storedSize }: ZipEntry): boolean {
  return Math.max(size, storedSize) >= MAX_32;
}

function zip64Field(numbers: number[]): Buffer {
  if (numbers.length === 0) return Buffer.alloc(0);
  return record([[2, 1], [2, 8 * numbers.length], ...numbers.map((value): Field => [8, value])]);
}

/** A little-endian number. */
type Field = [bytes: number, value: number];

function record(fields: Field[], ...rest: Buffer[]): Buffer {
  const fixed = Buffer.alloc(fields.reduce((sum, [bytes]) => sum + bytes, 0));
  let at = 0;
  for (const [bytes, value] of fields) {
    // Six bytes are the most that Node writes from a number, and hold any size.
    fixed.writeUIntLE(value, at, Math.min(bytes, 6));
    at += bytes;
  }
  return Buffer.concat([fixed, ...rest]);
}
