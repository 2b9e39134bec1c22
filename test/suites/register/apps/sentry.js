// Sentry's own flag. It sends nothing, and appends each request's span to a file.
import { appendFileSync } from "node:fs";
import * as Sentry from "@sentry/node";

Sentry.init({
  dsn: `${process.env.VENDOR.replace("//", "//key@")}/1`,
  tracesSampleRate: 1,
  transport: () => ({ send: async () => ({}), flush: async () => true }),
  beforeSendTransaction({ contexts: { trace } }) {
    appendFileSync("spans", `${trace.trace_id} ${trace.data["stagewire.run_id"]}\n`);
    return null;
  },
});
