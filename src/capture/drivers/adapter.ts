import type { ModuleHook } from "../modules.js";

/** Hooks one driver, and publishes its calls through `startDriverCall`. */
export interface Adapter {
  /** Its files in the module cache. */
  modules: readonly ModuleHook[];
  /** Hooks what is no module. Called once, before the first run. */
  install?(): void;
  /** Hooks the driver behind a client, a pool or a module's exports. False if that is not of this driver. */
  adopt(instance: object): boolean;
}
