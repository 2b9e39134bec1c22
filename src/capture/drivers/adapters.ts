// The drivers whose calls are recorded, and the ways in which they are found.

import { guarded } from "../http/owner.js";
import type { ModuleHook } from "../modules.js";
import type { Adapter } from "./adapter.js";
import { IOREDIS } from "./ioredis.js";
import { MCP } from "./mcp.js";
import { NODE_REDIS } from "./node-redis.js";

import { PG } from "./sql/pg.js";
import { POSTGRES_JS } from "./sql/postgres-js.js";

const ADAPTERS: readonly Adapter[] = [PG, POSTGRES_JS, IOREDIS, NODE_REDIS, MCP];

export const DRIVER_HOOKS: readonly ModuleHook[] = ADAPTERS.flatMap(({ modules }) => modules);

export function installAdapters(): void {
  for (const adapter of ADAPTERS) adapter.install?.();
}

/** Hooks a driver that the module cache does not list. False if no adapter knows it. Never throws. */
export function adoptDriver(instance: object): boolean {
  return ADAPTERS.some((adapter) => guarded(undefined, () => adapter.adopt(instance)));
}
