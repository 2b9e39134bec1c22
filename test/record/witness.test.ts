// A sample. The clients suite plays many more scenes, through real libraries.
import { expect, test } from "vitest";
import { boundQueue, nodeClients, unboundQueue, witness } from "../support/witness.js";

const scene = { users: 16, clients: nodeClients };

test("with bound queues, every run is complete and holds its own requests alone", async () => {
  expect(await witness({ ...scene, seed: 1, queues: [boundQueue()] })).toBe(scene.users);
});

test("with a queue that mixes runs up, none that is wrong says complete", async () => {
  expect(await witness({ ...scene, seed: 2, queues: [unboundQueue()], mayCloseAtOnce: true })).toBeLessThan(
    scene.users,
  );
});

test("nor does one in a shutdown", async () => {
  await witness({ ...scene, seed: 3, queues: [boundQueue(), unboundQueue()], shutsDown: true });
});
