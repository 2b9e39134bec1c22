import { drain } from "stagewire";
import { recordHandler } from "stagewire/server";
import { pushTo } from "stagewire/store";

declare function after(work: () => Promise<unknown>): void; // from next/server

export const POST = recordHandler({ dir: "/tmp/runs", push: pushTo("s3://evidence", { remove: true }) }, () => {
  after(() => drain({ timeout: Infinity }));
  return new Response("Thank you.");
});
