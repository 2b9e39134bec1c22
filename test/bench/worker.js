// A line of JSON in names a task, and a line of JSON out is its result.
import { createInterface } from "node:readline";

console.log = console.info = console.error;

for await (const line of createInterface(process.stdin)) {
  const { task, ...options } = JSON.parse(line);
  const [file, name] = task.split(".");
  const result = await (await import(`./tasks/${file}.js`))[name](options);
  process.stdout.write(`${JSON.stringify(result ?? {})}\n`);
}
process.exit();
