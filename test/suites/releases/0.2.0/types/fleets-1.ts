import { run, stage } from "stagewire";
import { pushTo } from "stagewire/store";

const push = pushTo("s3://evidence/prod");
const answer = stage("answer", (question: string) => question.length);

const { closed } = await run({ stages: [answer], input: "why?", packed: true, push }, answer);
closed.then(({ error }) => error && console.error(error));
