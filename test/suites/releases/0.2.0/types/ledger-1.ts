import { seal } from "stagewire/store";

const { head, broken } = await seal("runs");
console.log(head, broken);
