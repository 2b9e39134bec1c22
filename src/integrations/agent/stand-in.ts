// biome-ignore lint/suspicious/noExplicitAny: it passes on whatever the framework's method takes
export type Method = (...args: any[]) => any;

export function hasMethod<Name extends string>(value: unknown, name: Name): value is Record<Name, Method> {
  return typeof Object(value)[name] === "function";
}

/**
 * `target` with some methods replaced, while `target` itself stays as it is. Its other methods run on `target`, where
 * their private fields are, unless they must reach the replaced ones through `this`.
 */
export function standIn<Target extends object>(
  target: Target,
  replaced: Map<PropertyKey, Method>,
  { callsItself = false } = {},
): Target {
  // A proxy may not replace a frozen object's own methods.
  return new Proxy(Object.isFrozen(target) ? Object.create(target) : target, {
    set: (_, key, value) => Reflect.set(target, key, value),
    get(_, key) {
      const member: unknown = replaced.get(key) ?? Reflect.get(target, key);
      const isInherited = typeof member === "function" && key !== "constructor" && !Object.hasOwn(target, key);
      return isInherited && !callsItself ? member.bind(target) : member;
    },
  });
}
