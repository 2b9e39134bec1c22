import { recognise, Secrets } from "../../redact/index.js";

export interface SecretMatch {
  kind: "secret" | "personal";
  rule: string;
  value: string;
  index: number;
}

const RULE_PREFIX = "@secretlint/secretlint-rule-";
/** This rule is left out: it would let a comment in recorded text switch the other rules off. */
const COMMENT_FILTER = `${RULE_PREFIX}filter-comments`;
/** What the recorder leaves of a secret that it cut. */
const CUT = "****";

/** What secretlint and the recorder's own rules find. A value that both find is reported under secretlint's rule. */
export async function findSecrets(text: string): Promise<SecretMatch[]> {
  const recognised = recognise(text).map(
    ({ rule, start, end }): SecretMatch => ({ kind: "secret", rule, value: text.slice(start, end), index: start }),
  );
  return [...(await lint(text)), ...recognised];
}

/** Values of this process's credential variables, and whatever else the recorder in it has learned. */
export function findKnown(bytes: Uint8Array): string[] {
  return new Secrets().findValues(bytes).map(({ start, end }) => Buffer.from(bytes.subarray(start, end)).toString());
}

async function lint(content: string): Promise<SecretMatch[]> {
  const [{ lintSource }, preset] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
  ]);
  const rules = preset.rules
    .filter(({ meta }) => meta.id !== COMMENT_FILTER)
    .map((rule) => ({ id: rule.meta.id, rule }));
  const { messages } = await lintSource({
    source: { content, filePath: "review.txt", ext: ".txt", contentType: "text" },
    options: { config: { rules }, noPhysicFilePath: true },
  });
  return messages.flatMap(({ ruleId, range: [index, end] }): SecretMatch | [] => {
    const value = content.slice(index, end);
    return value.includes(CUT) ? [] : { kind: "secret", rule: ruleId.replace(RULE_PREFIX, ""), value, index };
  });
}
