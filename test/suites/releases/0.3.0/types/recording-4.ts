import { current, run } from "stagewire";

const queued = await run({ tags: { user: "u-17" } }, () => ({ order: "A-1001", ticket: current().ticket() }));

// In the worker:
const { ticket, ...input } = queued.value;
await run({ ticket, input }, ({ order }) => console.log(`Packing ${order}`));
