// A browser has no terminal, and its bundles must not import node:util.
export {};
