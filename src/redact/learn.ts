// Learning secrets from what a message's head says of itself, so that they can be cut wherever they turn up again.
import type { Field } from "../format/index.js";
import { cookieSecrets } from "./cookies.js";
import { isCredential, namesCookies, secretParts } from "./names.js";
import type { Secrets } from "./secrets.js";
import { percentDecode } from "./spellings.js";
import { parameters, userPart } from "./url.js";

export type MessageSide = "request" | "response";

export const URL_FIELDS = new Set([":path", "location", "content-location", "referer"]);

/** `side` is "incoming" for a request that a visitor sent to this process. */
export function learnFromFields(secrets: Secrets, fields: readonly Field[], side: MessageSide | "incoming"): void {
  const learn = (value: string): void => (side === "request" ? secrets.send(value) : secrets.guess(value));
  for (const [spelled, value] of fields) {
    const name = spelled.toLowerCase();
    if (namesCookies(name)) {
      for (const cookie of cookieSecrets(value).flatMap(({ guesses = [] }) => guesses)) {
        if (name === "set-cookie") secrets.guess(cookie, { isNew: true });
        else learn(cookie);
      }
    } else if (URL_FIELDS.has(name)) learnFromUrl(secrets, value);
    // A server names many things `key` or `token` that are no secret, so there the value must look the part too.
    else if (isCredential(name, value, side === "response" ? "field" : "header")) secretParts(value).forEach(learn);
  }
}

export function learnFromUrl(secrets: Secrets, url: string): void {
  const user = userPart(url);
  if (user) {
    const [name = "", ...password] = url.slice(user.start, user.end).split(":");
    secrets.guess(percentDecode(password.join(":") || name));
  }
  for (const { name, value, start, end } of parameters(url)) {
    if (!isCredential(name, value, "query")) continue;
    for (const part of [...secretParts(value), url.slice(start, end)]) secrets.guess(part);
  }
}
