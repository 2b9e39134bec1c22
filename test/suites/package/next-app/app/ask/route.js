import { run, stage } from "stagewire";

const post = async (path, body) => (await fetch(process.env.VENDOR_URL + path, { method: "POST", body })).text();

const search = stage("search", (question) => post("/search", question));
const generate = stage("generate", (question) => post("/generate", question));
const catalogue = stage("catalogue", async () =>
  (await fetch(`${process.env.VENDOR_URL}/catalogue`, { cache: "force-cache" })).text(),
);

export async function GET(request) {
  const input = request.nextUrl.searchParams.get("q");
  const { value, closed } = await run({ stages: [search, generate, catalogue], input }, (question) =>
    Promise.all([search(question), generate(question), catalogue()]),
  );
  return Response.json({ value, dir: (await closed).dir });
}
