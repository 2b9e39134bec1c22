// Preloaded into a command: prints its peak resident memory in MiB.
process.on("exit", () => console.error(process.resourceUsage().maxRSS / 1024));
