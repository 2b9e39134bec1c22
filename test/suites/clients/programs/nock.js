// nock 15 answers on a real socket that never connects.
import axios from "axios";
import nock from "nock";
import { run, stage } from "../../../../dist/record.js";

const [dir, origin] = process.argv.slice(2);
nock(origin, { allowUnmocked: true }).get("/mocked").reply(200, "made up");
const get = stage("get", async (path) => (await axios.get(origin + path, { proxy: false })).data);
const { value, closed } = await run({ dir, stages: [get] }, () => get("/mocked"));
console.log(JSON.stringify({ value, closed: await closed }));
