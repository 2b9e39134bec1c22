// Moves `Date` for the length of a replay. The clock keeps running, and timers are left alone.
import { processWide } from "../util/index.js";

/** Shared by all replays, since a module may keep the `Date` or `Date.now` that it found when it loaded. */
const sharedClock = (): { offset: number } => processWide("replay-clock", () => ({ offset: 0 }));

/** Runs `work` with a `Date` that `setClock` can move. */
export async function withMovableClock<T>(work: () => Promise<T>): Promise<T> {
  const clock = sharedClock();
  const Real = Date;
  const realNow = Real.now;
  const now = (): number => realNow() + clock.offset;
  const Movable: DateConstructor = new Proxy(Real, {
    apply: () => new Real(now()).toString(),
    construct: (_, args, target) =>
      Reflect.construct(Real, args.length > 0 ? args : [now()], target === Movable ? Real : target),
  });
  const { prototype } = Real;
  const own = prototype.constructor;
  // Libraries test `value.constructor === Date`.
  globalThis.Date = prototype.constructor = Movable;
  Real.now = now;
  try {
    return await work();
  } finally {
    clock.offset = 0;
    Real.now = realNow;
    prototype.constructor = own;
    globalThis.Date = Real;
  }
}

/** `time` is in milliseconds since 1970. */
export function setClock(time: number): void {
  sharedClock().offset += time - Date.now();
}
