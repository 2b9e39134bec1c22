// The objects that one walk of a value has met: how much has been repeated and, if the walk writes references, the
// number of each object.
import { LIMITS } from "../../format/index.js";

export class SeenObjects {
  readonly usesReferences: boolean;
  readonly #met = new Set<object>();
  /** With references: the objects written so far, numbered in the order in which they were begun. */
  readonly #written: object[] = [];
  readonly #numbers = new Map<object, number>();
  #repeatedObjects = 0;
  #repeatedBytes = 0;

  constructor(usesReferences: boolean) {
    this.usesReferences = usesReferences;
  }

  numberOf(object: object): number | undefined {
    return this.#numbers.get(object);
  }

  /** Whether this walk has been through the object before. */
  meet(object: object): boolean {
    const again = this.#met.has(object);
    if (again) this.#repeatedObjects++;
    else this.#met.add(object);
    return again;
  }

  addRepeated(bytes: number): void {
    this.#repeatedBytes += bytes;
  }

  get isPastLimit(): boolean {
    return this.#repeatedObjects > LIMITS.repeatedObjects || this.#repeatedBytes > LIMITS.repeatedBytes;
  }

  begin(object: object): void {
    if (this.usesReferences) this.#numbers.set(object, this.#written.push(object) - 1);
  }

  /** Forgets `object` and everything inside it. Their text has been dropped, so no reference may point to them. */
  drop(object: object): void {
    const from = this.#numbers.get(object) ?? this.#written.length;
    for (const dropped of this.#written.splice(from)) this.#numbers.delete(dropped);
  }
}
