// Preloaded into a process, this kills it just before its KILL_AT-th change to the file system.
const fs = require("node:fs");

let left = Number(process.env.KILL_AT);
for (const name of ["link", "rename", "unlink", "rm", "mkdir", "writeFile", "writev"]) {
  for (const [owner, key] of [
    [fs, `${name}Sync`],
    [fs.promises, name],
  ]) {
    const real = owner[key];
    if (!real) continue;
    owner[key] = (...args) => {
      if (--left === 0) process.kill(process.pid, "SIGKILL");
      return real(...args);
    };
  }
}
require("node:module").syncBuiltinESMExports();
