import { recoverAll, storeReader } from "stagewire/store";
import { verify } from "stagewire/verify";

await recoverAll("runs");
console.log(await verify(await storeReader("s3://evidence/prod")));
