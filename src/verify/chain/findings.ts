import { ReadError } from "../../files/index.js";
import type { Covering, ParsedFile } from "../../format/index.js";
import type { ReasonCode } from "../codes.js";
import { fail, notRun, pass, type Row } from "../report.js";

/** A record that has passed the envelope check, so its members have the right types. */
export interface ExaminedRecord extends Covering {
  file: string;
  digest: string;
  bytes: number;
  node: string;
}

/** A check that sees each record once, in order, and keeps only what later records need. */
export interface ChainCheck {
  add(examined: ExaminedRecord): void;
  finish(): void;
}

/** Collects rows. A check gives a row for each thing that it finds, and one PASS row if nothing failed. */
export class Findings {
  readonly rows: Row[] = [];
  /** False once something essential could not be checked, so that the whole cannot be a PASS. */
  checked = true;
  private readonly failed = new Set<string>();

  fail(name: string, code: ReasonCode, detail: string, subject?: string): void {
    this.failed.add(name);
    this.rows.push(fail(name, code, detail, subject));
  }

  notRun(name: string, code: ReasonCode, detail: string, subject?: string): void {
    this.rows.push(notRun(name, code, detail, subject));
  }

  /** NOT RUN for something without which there is no verdict. */
  cannotCheck(name: string, code: ReasonCode, detail: string, subject?: string): void {
    this.checked = false;
    this.failed.add(name);
    this.notRun(name, code, detail, subject);
  }

  /** What is absent is NOT RUN, unless the caller requires it. */
  absent(required: boolean, name: string, code: ReasonCode, detail: string, subject?: string): void {
    if (required) this.fail(name, code, detail, subject);
    else this.notRun(name, code, detail, subject);
  }

  /** Adds a row for each fault from parsing `file`. The row is named `name`, or else after the fault's own check. */
  addFaults(faults: ParsedFile<unknown>["faults"], file: string, name?: string): void {
    for (const { check, code, detail } of faults) {
      if (check === "format") this.cannotCheck(name ?? check, code, detail, file);
      else this.fail(name ?? check, code, detail, file);
    }
  }

  /** Reports a failed read. A missing, unsafe or oversized file is a FAIL. An I/O error says nothing of the run: NOT RUN. */
  unread(name: string, error: unknown, subject: string): void {
    if (!(error instanceof ReadError)) throw error;
    const { code, message } = error;
    if (code === "unreadable" || code === "left-out") this.cannotCheck(name, "unreadable", message, subject);
    else if (code === "altered")
      this.fail("artifacts", "artifact-changed", "it changed while it was being checked", subject);
    else this.fail(name, code === "missing" ? "missing-file" : code, message, subject);
  }

  /** Keeps these checks from passing, when another row has already reported the cause. */
  denyPass(...names: string[]): void {
    for (const name of names) this.failed.add(name);
  }

  passUnlessFailed(name: string, detail: string): void {
    if (!this.failed.has(name)) this.rows.push(pass(name, detail));
  }
}
