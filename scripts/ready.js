// Lets `npm run demo` and `npm test` work alone on a fresh clone, and keeps `dist` current afterwards.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (existsSync("node_modules/.package-lock.json")) await import("./build.js");
else execSync("npm ci --include=dev --no-audit --no-fund", { stdio: ["ignore", 2, 2] });
