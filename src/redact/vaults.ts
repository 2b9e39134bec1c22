// Recognises a secret manager's response. Its secrets have plain names such as `data`, so other members identify it.

import type { Span } from "../format/index.js";
import { type QuotedString, stringAt, stringsWithin } from "./json-text.js";
import { isMasked } from "./looks.js";
import { isDescriptive } from "./names.js";
import type { Recognised } from "./spans.js";

/** If a response matches all of `signs`, then `member` holds its secrets. */
const ANSWERS: { signs: RegExp[]; member: RegExp; base64?: boolean }[] = [
  // AWS Secrets Manager and Parameter Store
  { signs: [], member: /"SecretString": ?/g },
  { signs: [/"Type": ?"SecureString"/], member: /"Value": ?/g },
  // Google Secret Manager, Azure Key Vault, HashiCorp Vault and Kubernetes
  { signs: [/"name": ?"projects\/[^"/]+\/[^"]{0,80}secrets\/[^"/]+\/versions\//], member: /"data": ?/g, base64: true },
  { signs: [/"id": ?"https:[\\/]+[\w-]+\.vault\.[\w.:]+\\?\/secrets\\?\//], member: /"value": ?(?=")/g },
  { signs: [/"lease_duration":/, /"lease_id":/, /"renewable":/], member: /"data": ?/g },
  { signs: [/"kind": ?"Secret(List)?"/, /"apiVersion": ?"v1"/], member: /"data": ?/g, base64: true },
];
/** Every such response holds one of these, so they are checked first. V8 searches for a longer text more slowly. */
const HINTS = ["Sec", "/secr", "_dura"];
const MAX_ANSWER = 2 ** 18;

export function vaultSecrets(json: string): Recognised[] {
  if (json.length > MAX_ANSWER || !/^\s*\{/.test(json) || !HINTS.some((hint) => json.includes(hint))) return [];
  return ANSWERS.filter(({ signs }) => signs.every((sign) => sign.test(json))).flatMap(({ member, base64 }) => {
    const found: Recognised[] = [];
    let read = 0;
    for (const { 0: name, index } of json.matchAll(member)) {
      if (index < read) continue;
      const { strings, end } = secretsAt(json, index + name.length);
      read = end;
      for (const string of strings) found.push(managedSecret(string.value, string, base64));
    }
    return found;
  });
}

/** A stored secret is often itself JSON, whose members the application uses one by one. */
export function managedSecret(value: string, { start, end }: Span, base64 = false): Recognised {
  const plain = base64 ? Buffer.from(value, "base64").toString().trim() : value;
  const inner = plain.startsWith("{") ? secretsAt(plain, 0).strings.map((string) => string.value) : [];
  return { rule: "secret-manager", start, end, guesses: [value, plain, ...inner] };
}

function secretsAt(json: string, at: number): { strings: QuotedString[]; end: number } {
  const one = stringAt(json, at);
  const { strings, end } =
    json[at] === "{" ? stringsWithin(json, at) : { strings: one ? [{ ...one, name: "" }] : [], end: at };
  return {
    strings: strings.filter(
      ({ name = "", value }) => !isDescriptive(name) && !/^\$(?!bytes)/.test(name) && !isMasked(value),
    ),
    end,
  };
}
