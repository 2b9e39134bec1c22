import { run } from "stagewire";

await run({ sign: "keys/2026.pem" }, () => "your pipeline");
