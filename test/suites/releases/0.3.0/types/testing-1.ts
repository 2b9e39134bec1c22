import { after, test } from "node:test";
import { openSuite } from "stagewire/replay";

const suite = await openSuite("traffic", "server.mjs", { filters: { tags: { plan: "pro" } } });
after(() => suite.close());
for (const id of suite.ids) test(id, () => suite.assert(id));
