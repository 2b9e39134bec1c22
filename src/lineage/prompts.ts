// The texts that a run sent to models. An ingest that summarises each chunk has as many of them as it has chunks.

/** Up to this many prompts are simply searched in turn. */
const FEW = 64;
const BLOCK = 16;

export class Prompts {
  readonly #all = new Set<string>();
  /** The prompts, by each of the blocks that they are cut into. */
  #byBlock: Map<string, string[]> | undefined;

  get size(): number {
    return this.#all.size;
  }

  add(prompt: string): void {
    this.#all.add(prompt);
    this.#byBlock = undefined;
  }

  contain(text: string): boolean {
    const hasIt = (prompt: string): boolean => prompt.includes(text);
    if (this.size <= FEW || text.length < 2 * BLOCK) return [...this.#all].some(hasIt);
    this.#byBlock ??= this.#cut();
    // If a prompt contains the text, one of its blocks begins within the text's first BLOCK characters, and more
    // follow. Only the prompts that have the rarest of those need searching.
    for (let offset = 0; offset < BLOCK; offset++) {
      let fewest: string[] | undefined;
      for (let at = offset; at + BLOCK <= text.length && (fewest?.length ?? Infinity) > 1; at += BLOCK) {
        const holders = this.#byBlock.get(text.slice(at, at + BLOCK)) ?? [];
        if (holders.length < (fewest?.length ?? Infinity)) fewest = holders;
      }
      if (fewest?.some(hasIt)) return true;
    }
    return false;
  }

  #cut(): Map<string, string[]> {
    const byBlock = new Map<string, string[]>();
    for (const prompt of this.#all) {
      for (let at = 0; at + BLOCK <= prompt.length; at += BLOCK) {
        const block = prompt.slice(at, at + BLOCK);
        const holders = byBlock.get(block);
        if (!holders) byBlock.set(block, [prompt]);
        else if (holders.at(-1) !== prompt) holders.push(prompt);
      }
    }
    return byBlock;
  }
}
