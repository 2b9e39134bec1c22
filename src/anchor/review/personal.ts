// Personal data that can be recognised by its form. Names, addresses and the like have no such form, and are not found.
import type { SecretMatch } from "./secrets.js";

interface Rule {
  pattern: RegExp;
  isValid?(value: string): boolean;
}

/** Role accounts, and the example addresses of manuals. */
const IMPERSONAL =
  /^(no-?reply|do-?not-?reply|git|info|support|help|sales|admin|contact|hello|security|privacy|abuse|postmaster|webmaster|user(name)?|name|you|someone|e?mail|test)@/i;
const FILE_NAME = /\.(png|jpe?g|gif|svg|webp|js|css|json|service)$/i;

// Each repetition is bounded and each pattern starts at a boundary, so the time is linear in the text.
const RULES: Record<string, Rule> = {
  email: {
    pattern: /(?<![\w.+-])[\w.+-]{1,64}@(?<!:\/\/[^\s/"]{1,300})(?:[a-z\d-]{1,63}\.){1,6}[a-z]{2,24}(?![\w-])/gi,
    isValid: (value) => !IMPERSONAL.test(value) && !FILE_NAME.test(value),
  },
  "payment-card": {
    pattern:
      /(?<![\w.-]|\d )(?:(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|6011|65\d\d)([ -]?)\d{4}\1\d{4}\1\d{4}|3[47]\d\d([ -]?)\d{6}\2\d{5})(?!\w|[.-]\d| \d{4})/g,
    isValid: passesLuhn,
  },
  iban: {
    pattern: /(?<![\w+/])[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{0,2}\d)?(?![\w+/])/g,
    isValid: passesMod97,
  },
  "us-ssn": { pattern: /(?<![\w-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])/g },
  phone: {
    pattern:
      /(?<![\w+/.-])(?:\+[1-9](?:[ (-]{0,2}\d\)?){9,14}|(?:\([2-9]\d\d\) ?|[2-9]\d\d-)\d{3}-\d{4})(?![\w+/-]|\.\d)/g,
  },
};

export function findPersonal(text: string): SecretMatch[] {
  return Object.entries(RULES).flatMap(([rule, { pattern, isValid }]) =>
    [...text.matchAll(pattern)]
      .filter(([value]) => isValid?.(value) ?? true)
      .map(({ 0: value, index }) => ({ kind: "personal" as const, rule, value, index })),
  );
}

function passesLuhn(value: string): boolean {
  const digits = [...value.replace(/\D/g, "")].reverse().map((digit, at) => Number(digit) * (1 + (at % 2)));
  return digits.reduce((sum, digit) => sum + (digit > 9 ? digit - 9 : digit), 0) % 10 === 0;
}

function passesMod97(value: string): boolean {
  const iban = value.replaceAll(" ", "");
  const digits = [...iban.slice(4), ...iban.slice(0, 4)].map((character) => Number.parseInt(character, 36));
  // One in 97 of any ids passes, but few ids have the long run of digits of an account number.
  return iban.length >= 15 && /\d{7}/.test(iban) && BigInt(digits.join("")) % 97n === 1n;
}
