// The packed recorder in a process of its own. Its task hands it the option `encrypt`.
export * from "./packed.js";
