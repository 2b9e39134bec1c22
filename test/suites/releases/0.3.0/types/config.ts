import type { Config } from "stagewire/register";
import { pushTo } from "stagewire/store";

export default {
  tags: ({ headers, json }) => ({ tenant: headers["x-tenant"], user: json?.user }),
  when: ({ url }) => !url?.startsWith("/admin"),
  inputLabel: { withhold: true },
  secrets: [/\bDE\d{20}\b/],
  sign: "signing.pem",
  drivers: false,
  encrypt: { to: [String(process.env.RECIPIENT)] },
  push: pushTo("s3://evidence/prod", { keys: "s3://evidence-keys/prod", remove: true }),
} satisfies Config;
