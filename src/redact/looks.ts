// What a value looks like, whatever it is called.

/**
 * Whether a value is unlike anything that people write. A guess is cut from other texts only if it passes, so
 * words, sentences, slugs, dates and the names of models must all fail this.
 */
export function looksRandom(value: string): boolean {
  if (!/^[!-~]{12,}$/.test(value)) return false;
  const sample = value.slice(-512).replace(/\d{4}-\d\d-\d\dT[\d:.]+Z?/g, "");
  // Letters and digits alternate, or the case changes where no word begins.
  const changes = sample.match(/\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z](?![a-z]{2}))/g)?.length ?? 0;
  return changes >= 4 || (sample.match(/[A-Za-z\d]{16,}/g) ?? []).some(isNoWord);
}

function isNoWord(run: string): boolean {
  if (new Set(run).size < 6) return false;
  if (/^[\da-f]+$/i.test(run)) return run.length >= 20 || /[a-f]/i.test(run);
  const count = (pattern: RegExp): number => run.match(pattern)?.length ?? 0;
  return count(/[aeiouy]/gi) < count(/[a-z]/gi) / 4 || /[^aeiouy\d]{7}/i.test(run);
}

/** Too short or too plain to look random, but no word either, such as `hunter2` or `Tr0ub4dor`. */
export function looksLikePassword(value: string): boolean {
  return /^\S{6,}$/.test(value) && /[A-Za-z]/.test(value) && /[\d!#@]/.test(value);
}

/** Whether a value is what a manual, a template or masked output has in place of a secret, such as `<your key>`. */
export function isExampleValue(value: string): boolean {
  return /^(?:<.*>|\[[\w ]*\]|\$?\{.*\}|\$[A-Z_]+|%\w+%|%s)$|^(?:\w{1,6}[ _-])?(?:your|insert|replace)[ _-]|x{6}|\*{3}|\.{3}|…|â\x80¦/i.test(
    value,
  );
}

/** Whether a value is only a word for a credential, such as the `password` of `user:password@host`, or `my-api-key`. */
export function isCredentialWord(value: string): boolean {
  return /^[a-z_ -]{0,30}(?:pass|pwd|key|token|secret)[a-z_ -]{0,12}$/i.test(value);
}

/** Whether a value is empty, or only the asterisks of an earlier cut. */
export function isMasked(value: string): boolean {
  return /^\**$/.test(value);
}
