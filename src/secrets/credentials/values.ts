// Tells a real credential from a placeholder, a name or a word.

/** For each letter, the letters that often follow it in English words and in identifiers. */
const FOLLOWERS: Record<string, string> = {
  a: "bcdfgiklmnprstuvwxy",
  b: "aeijlorsuy",
  c: "acehiklorstuy",
  d: "adegilorsuy",
  e: "abcdefgilmnopqrstvwxy",
  f: "aefilortuy",
  g: "aeghilnorsu",
  h: "aeiortu",
  i: "abcdefgklmnoprstvxz",
  j: "aeosu",
  k: "aeis",
  l: "adefilostuy",
  m: "abeilmopsu",
  n: "acdefgiklnopstuvy",
  o: "abcdfgiklmnoprstuvwx",
  p: "aehiloprstuy",
  q: "lu",
  r: "acdefgiklmnorstuvy",
  s: "acehiklopstuwy",
  t: "acehiloprstuy",
  u: "abcdefgilmnprst",
  v: "aeio",
  w: "aehinors",
  x: "aeipt",
  y: "elmnopst",
  z: "aeio",
};

const FILLER =
  /example|placeholder|redacted|change[_-]?(?:me|this)|replace[_-]?(?:me|this|with)|your|dummy|sample|x{5}|0{8}|\*{3}|\.{3}|…/i;
const MADE_UP =
  /passw(?:or)?d|secret|token|api_?key|test|fake|mock|demo|foobar|invalid|insecure|12345|abcde|qwerty|deadbeef|(.)\1{4}/i;
/** `${NAME}`, `$NAME`, `{{ name }}`, `<name>`, `%s`, `%NAME%`, `[name]` and the like. */
const REFERENCE =
  /^[$%@#&*!~][A-Za-z_]+\d?[%@]?$|^\$[A-Z_][A-Z\d_]*\b|[$#%]\{\w|[$%]\(\w{3}|\{\{|\{\w*\}|<[\w .:-]+>|^[[(<{].*[\])>}]$|%[sdvq]\b/;
const LOCATION = /^(?:\.{0,2}\/|~\/)[\w.-]*[a-z]{3}[\w.-]*(?:\/|$)|^[A-Z]:\\|:\/\/|^arn:|\.[a-z]{2,5}$/;
/** Password hashes, digests and encrypted values, which are made to be stored. */
const HASH =
  /^(?:\$(?:\d\w?|argon2\w*|apr1|scrypt|pbkdf2[\w-]*|y)\$|(?:sha|md|pbkdf|scrypt)[\d_a-z]{0,10}[:$-]|ENC[[(]|\{\w+\})/;

/** Short words and numbers with separators between them, as in `X-Agent-ID` or `env.S3_KEY`. */
const SEGMENTED_NAME =
  /^(?:(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})?\d{0,4}[-_.:/@]){2,12}(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})?\d{0,4}$/;

function isPronounceable(word: string): boolean {
  let rare = 0;
  for (let index = 1; index < word.length; index++)
    if (!FOLLOWERS[word.charAt(index - 1)]?.includes(word.charAt(index))) rare++;
  return rare <= word.length / 7 && /[aeiouy]/.test(word);
}

/** The share of a value's letters and digits that are in words. It is near 1 for `oauth2AccessToken`. */
function wordShare(value: string): number {
  const words = value.match(/[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])/g) ?? [];
  // Hex digits spell short words by chance.
  const real = words.filter((word) => /[g-z]/i.test(word) && isPronounceable(word.toLowerCase()));
  return real.join("").length / value.replace(/[^a-z\d]/gi, "").length;
}

/** Whether a value in a token's format only shows where the real one goes. */
export function isPlaceholder(value: string): boolean {
  return FILLER.test(value) || wordShare(value) > 0.6;
}

function isLiteral(value: string): boolean {
  return /^[!-~]+$/.test(value) && ![FILLER, REFERENCE, LOCATION, HASH].some((pattern) => pattern.test(value));
}

/** Whether a value mostly counts upward, as `abc123456` does. */
function isSequence(value: string): boolean {
  const steps = [...value].filter((_, index) => value.charCodeAt(index) === value.charCodeAt(index - 1) + 1);
  return steps.length > value.length / 2;
}

/** Whether a value looks as if a machine chose it, as keys and tokens do. */
export function looksGenerated(value: string, minLength = 16): boolean {
  if (value.length < minLength || !/^[\w+/=.~:|!@#$%^&*-]+$/.test(value) || !isLiteral(value)) return false;
  const isMixed =
    /[a-z]/i.test(value) && (/\d/.test(value) || (/[a-z]/.test(value) && value.split(/[A-Z]/).length > 4));
  return isMixed && hasNoPattern(value);
}

/** Whether a value is varied, and is neither a sequence nor made of words. */
export function hasNoPattern(value: string): boolean {
  return (
    new Set(value).size >= 8 &&
    !isSequence(value) &&
    !SEGMENTED_NAME.test(value) &&
    wordShare(value) < (/\d/.test(value) ? 0.5 : 0.4)
  );
}

/** Whether a value could be a password: a generated one, or one that a person chose, such as `Winter2031!`. */
export function looksLikePassword(value: string): boolean {
  // A backslash or a range makes it a regular expression.
  if (value.length < 8 || !isLiteral(value) || /\\|a-z|0-9/i.test(value)) return false;
  const plain = value.replace(/[()[\]{}<>,;?]/g, "");
  if (plain !== value) return looksGenerated(plain, 12) && /\d.*\d/.test(plain);
  const meetsPolicy = [/[a-z]/, /[A-Z]/, /\d/, /[!@#$%^&*]/].every((kind) => kind.test(value));
  if (meetsPolicy || looksGenerated(value, 10)) return true;
  const isName = /^[A-Za-z]+\d{0,3}(?:[_.:/-]+[A-Za-z]*\d{0,3})+$/.test(value) && wordShare(value) > 0.5;
  return /[a-z]/i.test(value) && /\d|[a-z][!@#$%^&*]+[a-z]/i.test(value) && !isName && !MADE_UP.test(value);
}

/** Whether a value is anything but a placeholder. That is enough where only a password can stand. */
export function looksChosen(value: string): boolean {
  const isDefault = /^(?:pass|pwd|user|admin|root|guest|postgres|mysql|redis|none|null|true|false|required|optional)/i;
  return (
    looksLikePassword(value) ||
    (value.length >= 6 && isLiteral(value) && !MADE_UP.test(value) && !isDefault.test(value))
  );
}
