// Finds the passwords in the body of a request to this process, before the application has used them.
import type { Secrets } from "./secrets.js";

/** A login's body is small, so only this much of a body is read. */
export const LOGIN_BYTES = 64 * 2 ** 10;

const JSON_MEMBER = /"([^"\\]{3,80})"\s{0,8}:\s{0,8}("(?:[^"\\]|\\.){1,1024}"|\d{4,64})/g;
const FORM_PART = /name="([^"]{3,80})"\r\n(?:[^\r\n]+\r\n){0,3}\r\n([^\r]{1,1024})\r\n--/g;

export function notePasswords(secrets: Secrets, body: string): void {
  if (!/pass|pwd/i.test(body)) return;
  for (const [name, value] of new URLSearchParams(body)) secrets.notePassword(name, value);
  for (const [, name = "", value = ""] of body.matchAll(FORM_PART)) secrets.notePassword(name, value);
  for (const [, name = "", value = ""] of body.matchAll(JSON_MEMBER)) {
    try {
      secrets.notePassword(name, String(JSON.parse(value)));
    } catch {
      // It is not JSON, so the application will not read a password from it.
    }
  }
}
