// The user's list of what may not be pushed.
import { existsSync, readFileSync } from "node:fs";
import picomatch from "picomatch";
import { UserError } from "../../platform/errors.ts";

export const PATTERN_FILE = ".domestique/disallowed-patterns.txt";

interface Rule {
  name: string;
  pattern: RegExp;
}

export class Patterns {
  private readonly rules: Rule[] = [];
  private readonly allowed: RegExp[] = [];
  private readonly files: ((path: string) => boolean)[] = [];
  /** `rules` is how the names of the skipped rules start. */
  private readonly skipped: { rules: string; matches(path: string): boolean }[] = [];

  addFile(path: string): void {
    if (existsSync(path)) this.add(readFileSync(path, "utf8"), path);
  }

  add(list: string, source: string): void {
    if (list.includes("\0")) throw new UserError(`${source} is not UTF-8 text. Save it as UTF-8.`);
    for (const [index, line] of list.split(/\r\n?|\n/).entries()) {
      const [, name = `pattern on line ${index + 1}`, text] = /^(?:(\w[\w .-]*):\s+)?(.*)$/.exec(line.trim()) ?? [];
      if (!text || line.trim().startsWith("#")) continue;
      const glob = (): picomatch.Matcher =>
        picomatch(text.replace(/\/$/, "/**"), { dot: true, basename: !text.includes("/") });
      const regex = (flags: string): RegExp =>
        new RegExp(text.replace(/^\(\?i\)/, ""), text.startsWith("(?i)") ? `${flags}i` : flags);
      if (/\[:[a-z]+:\]/.test(text))
        throw new UserError(
          `${source}:${index + 1} has a POSIX class, which would match the wrong text. Use a range such as [a-z].`,
        );
      try {
        if (/^skip(?: |$)/i.test(name)) this.skipped.push({ rules: name.slice("skip".length).trim(), matches: glob() });
        else if (/^file$/i.test(name)) this.files.push(glob());
        else if (/^allow$/i.test(name)) this.allowed.push(regex(""));
        else this.rules.push({ name, pattern: regex("g") });
      } catch {
        throw new UserError(
          `${source}:${index + 1} is not a valid regular expression, so nothing was pushed. Correct that line.`,
        );
      }
    }
  }

  skips(path: string, rule: string): boolean {
    return this.skipped.some(({ rules, matches }) => rule.startsWith(rules) && matches(path));
  }

  forbids(path: string): boolean {
    return this.files.some((matches) => matches(path));
  }

  /** The names of the rules that a line breaks. */
  brokenBy(line: string): string[] {
    const isFinding = (match: string): boolean => !this.allowed.some((allowed) => allowed.test(match));
    return this.rules.filter(({ pattern }) => line.match(pattern)?.some(isFinding)).map(({ name }) => name);
  }

  masked(text: string): string {
    return this.rules.reduce((rest, { pattern }) => rest.replace(pattern, "***"), text);
  }
}
