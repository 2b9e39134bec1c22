// biome-ignore lint/suspicious/noExplicitAny: a wrapper passes on whatever the function takes and gives
export type Method = (...args: any[]) => any;
