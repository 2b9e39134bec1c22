// Reads the MessagePack in which BullMQ sends a job's options and its time.

const CONSTANTS: Record<number, unknown> = { 192: null, 194: false, 195: true };

/** The list or map that `bytes` holds, or `undefined` if they hold anything else. */
export function unpacked(bytes: Uint8Array): object | undefined {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  let at = 0;
  function take(size: number): Buffer {
    if (at + size > buffer.length) throw new RangeError("it ends early");
    at += size;
    return buffer.subarray(at - size, at);
  }
  const unsigned = (size: number): number => take(size).readUIntBE(0, size);
  function list(length: number): unknown[] {
    const items: unknown[] = [];
    while (items.length < length) items.push(next());
    return items;
  }
  function map(size: number): object {
    const flat = list(2 * size);
    return Object.fromEntries(flat.flatMap((key, i) => (i % 2 === 0 ? [[key, flat[i + 1]]] : [])));
  }
  function next(): unknown {
    const type = unsigned(1);
    if (type < 0x80) return type;
    if (type < 0x90) return map(type - 0x80);
    if (type < 0xa0) return list(type - 0x90);
    if (type < 0xc0) return take(type - 0xa0).toString();
    if (type >= 0xe0) return type - 0x100;
    if (type in CONSTANTS) return CONSTANTS[type];
    if (type === 0xcb) return take(8).readDoubleBE();
    if (type >= 0xcc && type <= 0xce) return unsigned(2 ** (type - 0xcc));
    if (type >= 0xd0 && type <= 0xd2) return take(2 ** (type - 0xd0)).readIntBE(0, 2 ** (type - 0xd0));
    if (type >= 0xd9 && type <= 0xdb) return take(unsigned(2 ** (type - 0xd9))).toString();
    if (type >= 0xdc) return (type < 0xde ? list : map)(unsigned(type % 2 === 0 ? 2 : 4));
    throw new RangeError("BullMQ sends no such type");
  }
  try {
    const value = next();
    return at === buffer.length && typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}
