export async function POST(request) {
  const answer = await fetch(`${process.env.VENDOR_URL}/echo`, { method: "POST", body: await request.text() });
  return new Response(await answer.text());
}
