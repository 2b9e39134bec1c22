/** A base class whose `this` is the object that it is given. */
export class Identity {
  constructor(target: object) {
    // biome-ignore lint/correctness/noConstructorReturn: it lets a subclass add its private field to any object
    return target;
  }
}
