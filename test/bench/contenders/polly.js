import FetchAdapter from "@pollyjs/adapter-fetch";
import core from "@pollyjs/core";
import FilePersister from "@pollyjs/persister-fs";

let polly;

export function begin(recordingsDir) {
  polly = new core.Polly("bench", {
    mode: "record",
    adapters: [FetchAdapter],
    persister: FilePersister,
    persisterOptions: { fs: { recordingsDir } },
    logLevel: "error",
  });
}

export const flush = () => polly.stop();
