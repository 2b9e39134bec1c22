// Preloaded into a server. Answers each message with the milliseconds of CPU that all its threads have used.
process.on("message", () => {
  const { user, system } = process.cpuUsage();
  process.send((user + system) / 1000);
});
