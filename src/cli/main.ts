#!/usr/bin/env node
import { codeOf } from "../util/index.js";
import { runCommandLine } from "./dispatch.js";

// A reader that has seen enough, such as `head`, is no error, and must not change the exit code.
process.stdout.on("error", (error) => {
  if (codeOf(error) !== "EPIPE") throw error;
});

process.exitCode = await runCommandLine(process.argv.slice(2));
