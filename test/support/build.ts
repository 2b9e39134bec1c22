import { execFileSync } from "node:child_process";

/** Tests of the command and of child processes run the built package, so it must be current. */
export default function build() {
  execFileSync(process.execPath, ["scripts/build.js"], { stdio: "inherit" });
}
