// Prints the milliseconds that a new process takes to import the modules named.
const started = performance.now();
for (const name of process.argv.slice(2)) await import(name);
console.log(performance.now() - started);
