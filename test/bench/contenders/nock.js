import { writeFileSync } from "node:fs";
import nock from "nock";

nock.restore();
nock.recorder.rec({ output_objects: true, dont_print: true, enable_reqheaders_recording: true });

export function flush(dir) {
  writeFileSync(`${dir}/recording.json`, JSON.stringify(nock.recorder.play()));
  nock.recorder.clear();
}
