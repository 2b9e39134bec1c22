// Requires each entry point named, then records a captured fetch and prints the run's folder.
const assert = require("node:assert/strict");

async function main([origin, ...entries]) {
  for (const entry of entries) {
    const [required, imported] = [require(entry), await import(entry)];
    assert.notDeepEqual(Object.keys(imported), []);
    for (const name of Object.keys(imported)) assert.equal(required[name], imported[name], `${name} of ${entry}`);
  }
  const { run, stage } = require("stagewire");
  const ask = stage("ask", async () => (await fetch(origin)).text());
  const { closed } = await run({ stages: [ask] }, () => ask());
  console.log((await closed).dir);
}

main(process.argv.slice(2));
