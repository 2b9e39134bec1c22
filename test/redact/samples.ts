// Made-up credentials. They are put together here at run time, so that no scanner takes this file for a leak.
import { generateKeyPairSync, hash } from "node:crypto";

let made = 0;

/** Letters and digits that no other call has given, and the same in every test run. */
export function noise(length: number) {
  let text = "";
  while (text.length < length) text += hash("sha512", `noise ${made++}`, "base64").replace(/\W/g, "");
  return text.slice(0, length);
}

export const hex = (length: number) => hash("sha512", noise(16)).slice(0, length);
export const stars = (text: string) => "*".repeat(Buffer.byteLength(text));
const join = (separator: string, ...parts: string[]) => parts.join(separator);
const base64url = (text: string) => Buffer.from(text).toString("base64url");

export const TOKENS: Record<string, () => string> = {
  GitHub: () => join("_", "ghp", noise(36)),
  "GitHub, fine-grained": () => join("_", "github", "pat", noise(22), noise(59)),
  GitLab: () => join("-", "glpat", noise(20)),
  Slack: () => join("-", "xoxb", "1234567890", "1234567890123", noise(24)),
  Anthropic: () => join("-", "sk", "ant", "api03", `${noise(93)}AA`),
  OpenAI: () => join("-", "sk", "proj", noise(74) + btoa("OpenAI") + noise(74)),
  "OpenAI, legacy": () => join("-", "sk", noise(20) + btoa("OpenAI") + noise(20)),
  Stripe: () => join("_", "sk", "live", noise(24)),
  npm: () => join("_", "npm", noise(36)),
  Linear: () => join("_", "lin", "api", noise(40)),
  Shopify: () => join("_", "shpat", hex(32)),
  SendGrid: () => join(".", "SG", noise(22), noise(43)),
  "1Password": () => join("_", "ops", btoa(JSON.stringify({ secretKey: noise(120) }))),
  Vault: () => join(".", "hvs", noise(90)),
  "Hugging Face": () => join("_", "hf", noise(34)),
  Google: () => join("", "AI", "za", noise(35)),
  AWS: () => join("", "AK", "IA", noise(16).toUpperCase()),
  JWT: () => join(".", base64url('{"alg":"HS256"}'), base64url(`{"sub":"${noise(9)}"}`), noise(43)),
};

export function privateKey(type: "ed25519" | "ec" | "rsa" = "ed25519") {
  const options = { namedCurve: "P-256", modulusLength: 1024 };
  return String(generateKeyPairSync(type as "ec", options).privateKey.export({ type: "pkcs8", format: "pem" }));
}

/** Each takes a secret that its own look does not give away. */
export const TEXTS: Record<string, (key: string) => string> = {
  JSON: (password) => JSON.stringify({ user: "svc", password }, null, 2),
  "a list in JSON": (key) => JSON.stringify({ authorization: [`Token ${key}`] }),
  "a map in JSON": (search) => JSON.stringify({ apiKeys: { search } }),
  "a header pair in JSON": (key) => JSON.stringify([["x-api-key", key]]),
  "a name and a value in JSON": (value) => JSON.stringify([{ name: "DB_PASSWORD", value }]),
  "cookies in JSON": (key) => JSON.stringify({ cookie: `theme=dark; sid=${key}; lang=en` }),
  "a printed object": (key) => `{ apiKey: '${key}', retries: 2 }`,
  "a Python dict": (key) => `{'client_secret': '${key}'}`,
  "aligned settings": (key) => `user       = app\npassword   = ${key}`,
  Markdown: (key) => `**API key**: \`${key}\``,
  "an ODBC string with braces": (key) => `Pwd={${key}};Server=db`,
  "a map called keys": (search) => JSON.stringify({ keys: { search } }),
  YAML: (key) => `db:\n  password: ${key}\n  pool: 4`,
  "a .env file": (key) => `PORT=80\r\nVENDOR_API_KEY_PROD=${key}\r\n`,
  "a logged header": (key) => `curl -H "Authorization: Bearer ${key}" localhost`,
  "a logged cookie": (key) => `GET /\r\nCookie: theme=dark; sid=${key}\r\n`,
  XML: (key) => `<Credentials><SessionToken>\n  ${key}\n</SessionToken></Credentials>`,
  SOAP: (key) => `<wsse:Password Type="text"><![CDATA[${key}]]></wsse:Password>`,
  "a form": (key) => `client_secret=${key}&grant_type=client_credentials`,
  "JSON in a form": (password) => `${new URLSearchParams({ payload: JSON.stringify({ password }) })}`,
  "a connection string": (key) => `Endpoint=sb://bus.example.net/;SharedAccessKeyName=app;SharedAccessKey=${key}`,
  "an ODBC string": (key) => `Server=db; Uid=app; Pwd=${key};`,
  "a database URL": (key) => `Could not reach postgres://app:${key}@db.example.org/main today`,
  "a Redis URL": (key) => `redis://:${key}@cache.example.org:6379`,
  "a web URL": (key) => `https://app:${key}@intranet.example.org/`,
  "a token as a URL's user": (key) => `git clone https://${key}@git.example.org/a.git`,
  "an S3 signed URL": (key) => `See https://files.example.org/a.pdf?X-Amz-Expires=900&X-Amz-Signature=${key} for more`,
  "an Azure signed URL in HTML": (key) => `<a href="https://files.example.org/a?sv=2024&amp;sig=${key}">`,
  "a signed URL as Go writes it": (key) => `"https://files.example.org/a?Expires=1\\u0026Signature=${key}"`,
  "a URL inside a URL": (key) => `/in?next=${encodeURIComponent(`https://example.org/?access_token=${key}`)}`,
  "a bot's path": (key) => `https://example.org/bot123456789:AA${key}/getMe`,
  "a Slack webhook": (key) => join("/", "https://hooks.slack.com", "services", "T0123", "B0123", key),
  "a Discord webhook": (key) => join("/", "https://discord.com", "api", "webhooks", "1234567890", key),
  "an .npmrc": (key) => `//registry.example.org/:_authToken=${key}`,
};

export const ANSWERS: Record<string, (secret: string) => object> = {
  "AWS Secrets Manager": (secret) => ({ Name: "db", SecretString: JSON.stringify({ host: "db", anything: secret }) }),
  "AWS Parameter Store": (Value) => ({ Parameter: { Name: "/db", Type: "SecureString", Value } }),
  "Google Secret Manager": (secret) => ({ name: "projects/1/secrets/db/versions/2", payload: { data: btoa(secret) } }),
  "Azure Key Vault": (value) => ({ value, id: "https://made-up.vault.azure.net/secrets/db/1" }),
  Vault: (anything) => ({ lease_id: "", renewable: false, lease_duration: 0, data: { data: { anything } } }),
  Kubernetes: (secret) => ({ apiVersion: "v1", kind: "Secret", data: { anything: btoa(secret) } }),
};
