// Reads one line of a rule list, in the ways that people write rules. What cannot work is an error.

export type ListLine =
  | { kind: "rule"; name?: string; pattern: RegExp }
  | { kind: "allow"; pattern: RegExp }
  | { kind: "allow-id"; id: string }
  | { kind: "file"; globs: string[] }
  /** `rules` is how the names of the skipped rules start. */
  | { kind: "skip"; rules: string; globs: string[] };

/** Its message completes a sentence that starts with the line's place. */
export class RuleSyntaxError extends Error {}

const NAMED = /^([\p{L}\p{N}_][^:\\[|]*?)\s*:(\s*)(.+)$/u;
const KEYWORD = /^(?:files?|allow|allow-id|skip(?: .*)?)$/i;
/** An escape, a character class, or any other one character. */
const REGEX_PART = /\\[pPu]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|./gsu;
/** A backslash and a letter that JavaScript reads as that letter alone, such as `\A` or the `\U` of `C:\Users`. */
const UNKNOWN_ESCAPE = /^\\[aeg-jlmopqyzACE-RT-VX-Z]$/;
const WORD_CHARACTER = "[\\p{L}\\p{N}_]";
const UNICODE_BOUNDARY = `(?:(?<!${WORD_CHARACTER})|(?!${WORD_CHARACTER}))`;

function withoutQuotes(text: string): string {
  return /^(["'`])((?:(?!\1).)+)\1$/.exec(text)?.[2] ?? /^“(.+)”$/.exec(text)?.[1] ?? text;
}

/** `Acme, Globex`, `Acme | Globex` and grep's `Acme\|Globex` all name two words. `Acme, Inc.` names one. */
function wordsAsAlternatives(source: string): string {
  const words = source.split(/,\s+(?!(?:Inc|Ltd|LLC|Co)\b)|\s+\|\s+|\\\|/i);
  return words.every((word) => /^\p{L}[\p{L}\p{N} .,&'-]+(?:\([\p{L} ]+\))?$/u.test(word)) ? words.join("|") : source;
}

/** `Acme (UK)` and `A+B Partners` are valid as regular expressions, but miss those very names. They match as typed too. */
function alsoAsTyped(source: string): string {
  const isNames = /^[\p{L}\p{N} .,&'()+$|-]+$/u.test(source) && !/\([^)]*\|/.test(source);
  return isNames && /[(+$]/.test(source) ? `${source.replace(/[()+$]/g, "\\$&")}|${source}` : source;
}

/** A letter such as ü is one character or two, and a file that is not UTF-8 has other bytes for it. */
function anySpelling(letter: string, ignoresCase: boolean): string {
  const cases = ignoresCase ? [letter, letter.toLowerCase(), letter.toUpperCase()] : [letter];
  const spellings = cases.flatMap((one) => [one, one.normalize("NFD"), Buffer.from(one).toString("latin1")]);
  return `(?:${[...new Set(spellings), ...(letter <= "\xff" ? ["\ufffd"] : [])].join("|")})`;
}

function compile(typed: string): RegExp {
  const literal = /^\/((?:\\.|[^/\\])+)\/([gimsu]*)$/.exec(typed);
  const text = (literal?.[1] ?? withoutQuotes(typed)).normalize("NFC");
  const ignoresCase = text.startsWith("(?i)") || (literal?.[2] ?? "").includes("i");
  const parts = alsoAsTyped(wordsAsAlternatives(text.replace(/^\(\?i\)/, ""))).match(REGEX_PART) ?? [];
  const isUnicode = /\\[pPu]\{|\P{ASCII}/u.test(text);
  if (/\[:[a-z]+:\]/.test(text))
    throw new RuleSyntaxError("has a POSIX class, which would match the wrong text. Use a range such as [a-z].");
  const unknown = parts.find((part) => UNKNOWN_ESCAPE.test(part));
  if (unknown)
    throw new RuleSyntaxError(
      `has ${unknown}, which JavaScript's regular expressions lack. For a backslash, write \\\\.`,
    );

  // grep's \< and \> are word boundaries. In `\<div\>` they could be brackets, and a boundary matches there too.
  const source = parts.map((part) => {
    if (/^\\[<>b]$/.test(part)) return isUnicode ? UNICODE_BOUNDARY : "\\b";
    if (/^\P{ASCII}$/u.test(part)) return anySpelling(part, ignoresCase);
    // Unicode mode refuses needless escapes, such as `\-`.
    return part.replace(/\\([^\w])/g, (escaped, one: string) =>
      one < "\x7f" ? `\\x${one.charCodeAt(0).toString(16).padStart(2, "0")}` : escaped,
    );
  });
  try {
    return new RegExp(source.join(""), `gm${ignoresCase ? "i" : ""}${isUnicode ? "u" : ""}`);
  } catch {
    throw new RuleSyntaxError(
      "is not a valid regular expression. Put a backslash before a character such as ( or * to match it.",
    );
  }
}

/** `*.{pem,key}` and `*.@(pem|key)` stand for two globs. gitignore itself has no such form. */
function expandAlternatives(glob: string): string[] {
  const found = /\{([^{}]*,[^{}]*)\}|@?\(([^()]*\|[^()]*)\)/.exec(glob);
  if (!found) return [glob];
  const choices = found[1]?.split(",") ?? found[2]?.split("|") ?? [];
  return choices.flatMap((choice) => expandAlternatives(glob.replace(found[0], () => choice.trim())));
}

function globs(typed: string): string[] {
  if (/^\^|\$$|\\\.|^\(\?i\)|^\.\*\./.test(typed))
    throw new RuleSyntaxError(
      "has a regular expression where a glob belongs. Write it as in .gitignore, such as *.pem.",
    );
  if (/\\\w/.test(typed)) throw new RuleSyntaxError("has a backslash in a path. Write folders with /.");
  return expandAlternatives(withoutQuotes(typed))
    .flatMap((glob) => glob.split(/,\s*|\s+(?=\*)/))
    .map((glob) => withoutQuotes(glob).replace(/^\.\//, "/").normalize("NFC"));
}

/** Whether `customer:Acme`, with no space, is a name and a rule. `https://host` and `key:\s*\w+` are rules as a whole. */
function isRuleAlone(rest: string): boolean {
  return !/^(?:\/\/|:|\\s)/.test(rest) && /\p{L}{2}/u.test(rest.replace(/\\.|\[[^\]]*\]/g, ""));
}

/** Undefined for a blank line or a comment. */
export function parseLine(raw: string): ListLine | undefined {
  const line = raw.trim().replace(/^- +|\s+#(?:[\s\p{L}][^)\]]*|\s.*)?$/gu, "");
  if (line === "" || line.startsWith("#")) return undefined;
  if (line.includes("\ufffd")) throw new RuleSyntaxError("is not UTF-8 text. Save the list as UTF-8.");
  if (/^(?:<{7}|>{7}) /.test(line)) throw new RuleSyntaxError("is a conflict marker. Finish the merge of this file.");

  const [, name = "", space, rest = ""] = NAMED.exec(line) ?? [];
  if (!KEYWORD.test(name) || (!space && rest.startsWith("//")))
    return space || isRuleAlone(rest)
      ? { kind: "rule", name, pattern: compile(rest) }
      : { kind: "rule", pattern: compile(line) };
  if (/^file/i.test(name)) return { kind: "file", globs: globs(rest) };
  if (/^skip/i.test(name)) return { kind: "skip", rules: name.slice("skip".length).trim(), globs: globs(rest) };
  return /id$/i.test(name) ? { kind: "allow-id", id: rest.toLowerCase() } : { kind: "allow", pattern: compile(rest) };
}
