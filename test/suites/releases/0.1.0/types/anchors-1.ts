import { anchor } from "stagewire/anchor";

const { anchors } = await anchor("runs", { tsa: process.env.TSA_URL });
for (const outcome of anchors) if (outcome.status === "failed") console.error(outcome.service, outcome.error);
