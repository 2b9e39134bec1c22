import { openRun, withKeys } from "stagewire/read";

const first = await withKeys({ identity: "identity.txt" }, () => openRun("vault/first"));
console.log(await first.input());
