// What each app does for a chat request. None of them imports stagewire.
export const port = Number(process.env.PORT);

export async function ask({ question }) {
  return (await fetch(`${process.env.VENDOR}/model`, { method: "POST", body: question })).text();
}
