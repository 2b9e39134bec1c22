// Measures how long the report of 1,000 records takes to verify and draw. Run the browser suite once first.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { writeReport } from "../../../dist/audit.js";
import { run, stage } from "../../../dist/record.js";

const home = mkdtempSync(join(tmpdir(), "stagewire-"));
const step = stage("step", ({ turn }) => ({ turn: turn + 1, note: "n".repeat(200) }));
const { dir, closed } = await run({ dir: home }, () => {
  for (let state = { turn: 0 }; state.turn < 1000; ) state = step(state);
});
await closed;
const { out } = await writeReport([dir], { out: join(home, "report.html") });

const executablePath = process.env.CHROMIUM ?? "/usr/bin/chromium";
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
for (let load = 0; load < 3; load++) {
  const page = await browser.newPage();
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  await page.goto(pathToFileURL(out).href);
  const wall = await page.evaluate(async () => {
    while (!document.querySelector(".card")) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now() / 1000;
  });
  const { metrics } = await session.send("Performance.getMetrics");
  const cpu = metrics.find(({ name }) => name === "TaskDuration").value;
  console.log(`${cpu.toFixed(2)} s of main-thread CPU, ${wall.toFixed(2)} s on the clock`);
  await page.close();
}
await browser.close();
rmSync(home, { recursive: true });
