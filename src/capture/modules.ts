// Finds a library among the CommonJS modules, however it was imported, without loading it.
import { guarded } from "./http/owner.js";
import { currentOwner, wrap } from "./http/transports/hooks.js";

export interface ModuleHook {
  file: RegExp;
  hook(exports: Record<string, { prototype?: object } | undefined>, path: string): void;
}

/** Applies each hook to the modules that are loaded, and to those that are loaded later. */
export function hookModules(hooks: readonly ModuleHook[]): void {
  const Module = process.getBuiltinModule("node:module");
  function apply(path: string, module: NodeJS.Module | undefined): void {
    for (const { file, hook } of hooks) {
      if (module && file.test(path)) guarded(currentOwner(), () => hook(module.exports, path));
    }
  }
  const loaded: NodeJS.Dict<NodeJS.Module> = Reflect.get(Module, "_cache");
  for (const path of Object.keys(loaded)) apply(path, loaded[path]);
  wrap(Module.prototype, "load", (load, module, args) => {
    const result = load.apply(module, args);
    apply(String(args[0]), module);
    return result;
  });
}

/** The major version of the package that a file belongs to. The file lies under its `lib`, `src` or `built`. */
export function majorOf(path: string): number {
  const manifest = path.replace(
    /((cjs|dist)[\\/])?(lib|src|built)([\\/](client|cluster))?[\\/][^\\/]+$/,
    "package.json",
  );
  const { version } = JSON.parse(process.getBuiltinModule("node:fs").readFileSync(manifest, "utf8"));
  return Number.parseInt(version, 10);
}
