const FREE = 0;
/** Added to a name's length to mark it deleted. No file name is this long. */
const DELETED = 2 ** 15;

/**
 * A set of strings that keeps their characters in one typed array. With a million names, a `Set` and the collection of
 * its garbage take more than half the time of `ls --tag`.
 */
export class NameSet {
  /** For each name: its length, plus `DELETED` once it is; then its characters. */
  private text = new Uint16Array(2 ** 12);
  private end = 1;
  /** Pairs of a name's hash and its offset in `text`, with linear probing. */
  private slots = new Int32Array(2 ** 8);
  private used = 0;
  /** Run ids may come from strangers, who must not be able to make them collide. */
  private readonly seed = Math.floor(Math.random() * 2 ** 32) | 0;

  add(name: string): void {
    const hash = this.hashOf(name);
    const slot = this.slotOf(name, hash);
    if (this.slots[slot + 1] !== FREE) return;
    if (this.end + 1 + name.length > this.text.length) {
      const text = new Uint16Array(2 * this.text.length + name.length);
      text.set(this.text);
      this.text = text;
    }
    this.slots[slot] = hash;
    this.slots[slot + 1] = this.end;
    this.text[this.end++] = name.length;
    for (let at = 0; at < name.length; at++) this.text[this.end++] = name.charCodeAt(at);
    if (++this.used * 4 > this.slots.length) this.grow();
  }

  /** Returns whether the name was in the set. */
  delete(name: string): boolean {
    const offset = this.slots[this.slotOf(name, this.hashOf(name)) + 1] as number;
    if (offset !== FREE) this.text[offset] = name.length + DELETED;
    return offset !== FREE;
  }

  wasDeleted(name: string): boolean {
    return this.slots[this.slotOf(name, this.hashOf(name), DELETED) + 1] !== FREE;
  }

  names(): string[] {
    const names: string[] = [];
    for (let offset = 1; offset < this.end; ) {
      const length = this.text[offset++] as number;
      if (length < DELETED) names.push(String.fromCharCode(...this.text.subarray(offset, offset + length)));
      offset += length % DELETED;
    }
    return names;
  }

  private hashOf(name: string): number {
    let hash = this.seed;
    for (let at = 0; at < name.length; at++) {
      hash = Math.imul(hash ^ name.charCodeAt(at), 0x5bd1e995);
      hash ^= hash >>> 15;
    }
    return hash;
  }

  /** The slot that has `name`, or else the free one where it belongs. */
  private slotOf(name: string | undefined, hash: number, mark = 0): number {
    const mask = this.slots.length - 2;
    for (let slot = hash & mask; ; slot = (slot + 2) & mask) {
      const offset = this.slots[slot + 1] as number;
      if (offset === FREE || (this.slots[slot] === hash && name !== undefined && this.isAt(offset, name, mark)))
        return slot;
    }
  }

  private isAt(offset: number, name: string, mark: number): boolean {
    if (this.text[offset] !== name.length + mark) return false;
    for (let at = 0; at < name.length; at++) if (this.text[offset + 1 + at] !== name.charCodeAt(at)) return false;
    return true;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(2 * old.length);
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === FREE) continue;
      const slot = this.slotOf(undefined, old[from] as number);
      this.slots[slot] = old[from] as number;
      this.slots[slot + 1] = old[from + 1] as number;
    }
  }
}
