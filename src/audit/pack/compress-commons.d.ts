// The part that zip-writer.ts uses. The published declarations lack `offset`, the options and the argument of `setMethod`.
declare module "compress-commons" {
  export class ZipArchiveEntry {
    constructor(name: string);
    setTime(time: Date): void;
    setUnixMode(mode: number): void;
    setMethod(method: number): void;
    getSize(): number;
  }

  export class ZipArchiveOutputStream {
    constructor(options: { zlib: { level: number } });
    /** How many bytes have been written. */
    offset: number;
    entry(entry: ZipArchiveEntry, source: Buffer | NodeJS.ReadableStream, done: (error: Error | null) => void): void;
    write(piece: Buffer | string): boolean;
    finish(): void;
  }
}
