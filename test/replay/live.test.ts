import { expect, test } from "vitest";
import { stage } from "../../src/entry/record.js";
import { replay } from "../../src/replay/index.js";
import { record, serve } from "./support.js";

test("a live origin that gives no answer is named, though the pipeline swallows the error", async () => {
  const server = await serve((request, response, body) =>
    body === "down" ? request.socket.destroy() : response.end(),
  );
  const asking = (body) =>
    stage("ask", () =>
      fetch(server.url, { method: "POST", body }).then(
        (response) => response.text(),
        () => "",
      ),
    );
  const { dir } = await record(asking("old"));
  const failures = async (body) => {
    const { rows } = await replay(dir, asking(body), { live: [server.url] });
    return rows.filter(({ name }) => name === "connection").map(({ detail }) => detail);
  };
  expect(await failures("new")).toEqual([]);
  expect(await failures("down")).toEqual([`${server.url}, which --live names, gave no answer: socket hang up`]);
});
