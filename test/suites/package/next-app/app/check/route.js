import { seal } from "stagewire/store";
import { verify } from "stagewire/verify";

export async function POST() {
  await seal("runs");
  return Response.json((await verify("runs")).summary);
}
