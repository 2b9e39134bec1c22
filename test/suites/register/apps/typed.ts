const app: string = "./express.js";
await import(app);

export {};
