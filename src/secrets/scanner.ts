// The one scanner: the built-in rules for credentials, and the user's own lists. Load this module with `import()`.
import { createHash } from "node:crypto";
import { realpathSync } from "node:fs";
import { git } from "../git/run.ts";
import { CREDENTIALS_GROUP, findCredentials } from "./credentials/index.ts";
import { isMadeUp } from "./fixtures.ts";
import { type Match, mergeOverlaps } from "./match.ts";
import { type AddedLines, PatchReader, PLAIN_PATCH, pathInHeader } from "./patch.ts";
import { hasCredentialsName, isDataFile } from "./paths.ts";
import { listsAround, RULE_LIST, type RuleList } from "./rule-list.ts";

export const MASK = "[withheld]";
const FORBIDDEN_FILE = "disallowed file";
const SNAPSHOTS = /\.domestique\/snapshots(?:-\d+)?$/;
/** In an install's snapshots: encoded templates, in which a rule could match only by chance. */
const OUR_SNAPSHOT = /^(?:(?:texts|lines):[\da-f,]+:\w{16}:|[\da-f]{16} )[\w+/=]*\r?$/;
/** In an install's snapshots: the user's side of an open conflict in base64, and the path of its file. */
const USERS_SNAPSHOT = /^\w+ ([\w+/=]+) (\S+)/;

/** Where a rule is broken. It never holds the text that broke it, so it is safe to print. */
export interface SecretFinding {
  rule: string;
  /** From the top of the work tree, itself masked. Empty for text that is not from a file. */
  path: string;
  /** Absent if the finding is the file's name. */
  line?: number;
  /** What `domestique scan --allow` takes. It is the same wherever the same text is found. */
  id: string;
}

/** Such as `L-04 AWS key config/deploy.sh:12`. */
export function describeFinding({ rule, path, line }: SecretFinding): string {
  return `${rule} ${path || "message"}${line === undefined ? "" : `:${line}`}`;
}

function idOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}

/** A user's rule is tried on one line at a time. */
function matchesOfRule(text: string, rule: string, pattern: RegExp): Match[] {
  if (text.search(pattern) < 0) return [];
  const matches: Match[] = [];
  for (const line of text.matchAll(/[^\r\n]+/g))
    for (const { 0: found, index } of line[0].matchAll(pattern))
      if (found) matches.push({ rule, start: line.index + index, end: line.index + index + found.length });
  return matches;
}

export class Scanner {
  constructor(private readonly lists: RuleList[]) {}

  /** The findings in a text whose first line is line `firstLine` of the file at `path`. */
  scanText(raw: string, path = "", firstLine = 1): SecretFinding[] {
    return SNAPSHOTS.test(path) ? this.scanSnapshots(raw, path, firstLine) : this.scanAsItIs(raw, path, firstLine);
  }

  private scanAsItIs(raw: string, path: string, firstLine: number): SecretFinding[] {
    // Without its zero bytes, UTF-16 text reads as plain text.
    const text = raw.replaceAll("\0", "");
    const matches = this.matches(text, path).filter(
      (match) => !isMadeUp(text, match, path) && !this.skips(path, match.rule),
    );
    let [line, newline] = [firstLine, text.indexOf("\n")];
    return mergeOverlaps(matches)
      .map(({ rule, start, end }) => {
        for (; newline >= 0 && newline < start; newline = text.indexOf("\n", newline + 1)) line++;
        return { rule, path: this.mask(path), line, id: idOf(text.slice(start, end)) };
      })
      .filter(({ id }) => !this.allowsId(id));
  }

  /** The findings in a file's path: a `file:` line forbids it, or it holds a name that a rule forbids. */
  scanPath(path: string): SecretFinding[] {
    const inName = this.userMatches(path).filter((match) => !this.allows(path, match));
    const rules = [...(this.forbids(path) ? [FORBIDDEN_FILE] : []), ...new Set(inName.map(({ rule }) => rule))];
    return rules
      .filter((rule) => !this.skips(path, rule) && !this.allowsId(idOf(path)))
      .map((rule) => ({ rule, path: this.mask(path), id: idOf(path) }));
  }

  /** The findings in the lines that a unified diff adds. */
  scanDiff(diff: string): SecretFinding[] {
    const added: AddedLines[] = [];
    const reader = new PatchReader((lines) => added.push(lines));
    for (const line of diff.split("\n")) reader.read(line);
    reader.flush();
    return added.flatMap(({ text, path, line }) => this.scanText(text, path, line));
  }

  /** The findings in what the tree or commit `to` adds to `from`: in its new lines, and in the names of its new files. */
  scanChange(folder: string, from: string, to: string): SecretFinding[] {
    const diff = (options: string[]): string => git(folder, ["diff-tree", "-r", "-M", ...options, from, to, "--"]);
    const paths = diff(["-z", "--name-only", "--diff-filter=AR"]).split("\0").slice(0, -1);
    return [...paths.flatMap((path) => this.scanPath(path)), ...this.scanDiff(diff(PLAIN_PATCH))];
  }

  /**
   * A file's content, a diff or any other text, with MASK for all that a rule matches. Every line stays where it is.
   * It also masks test fixtures and skipped files: a needless mask costs little, unlike a needless block.
   */
  mask(text: string, path?: string): string {
    if (path !== undefined) return this.maskFile(text, path);
    // Some rules depend on the kind of file, and a diff names each of its files.
    const sections = text.split(/^(?=\+\+\+ "?b\/)/m);
    return sections
      .map((section) =>
        this.maskFile(section, section.startsWith("+++ ") ? pathInHeader(section.split("\n", 1).join()) : ""),
      )
      .join("");
  }

  /** The encoded copy of a file in conflict still holds a secret that the user has taken out of the file itself. */
  private scanSnapshots(text: string, path: string, firstLine: number): SecretFinding[] {
    return text.split("\n").flatMap((line, index) => {
      const [, encoded, original = ""] = USERS_SNAPSHOT.exec(line) ?? [];
      if (!encoded) return OUR_SNAPSHOT.test(line) ? [] : this.scanAsItIs(line, path, firstLine + index);
      const findings = this.scanAsItIs(Buffer.from(encoded, "base64").toString(), original, 1);
      return findings.map((finding) => ({ ...finding, path: this.mask(path), line: firstLine + index }));
    });
  }

  private maskFile(text: string, path: string): string {
    let [masked, done] = ["", 0];
    for (const { start, end } of mergeOverlaps(this.matches(text, path))) {
      if (this.allowsId(idOf(text.slice(start, end)))) continue;
      // Of a key on several lines, the indentation and a diff's markers stay.
      const [first, ...others] = text.slice(start, end).split("\n");
      const rest = others.map((line) => line.replace(/^([+-]?\s*)[^\r]*[\w=][^\r]*/, `$1${MASK}`));
      masked += text.slice(done, start) + [first?.endsWith("\r") ? `${MASK}\r` : MASK, ...rest].join("\n");
      done = end;
    }
    return masked + text.slice(done);
  }

  /**
   * Whether a file is to be left out as a whole, and not masked: by its name, by a `file:` line, or because it is
   * data whose `content` has a key or a token. Source code never counts by its content, since it has to be reviewed.
   */
  isCredentialsFile(path: string, content = ""): boolean {
    if (hasCredentialsName(path) || this.forbids(path) || path.endsWith(RULE_LIST)) return true;
    const isKey = ({ rule, commonInFixtures }: Match): boolean => !commonInFixtures || rule.endsWith("private key");
    return isDataFile(path) && findCredentials(content, path).some(isKey);
  }

  private matches(text: string, path: string): Match[] {
    return [...findCredentials(text, path), ...this.userMatches(text)].filter((match) => !this.allows(text, match));
  }

  private userMatches(text: string): Match[] {
    return this.lists.flatMap(({ rules }) => rules.flatMap(({ name, pattern }) => matchesOfRule(text, name, pattern)));
  }

  private allows(text: string, { start, end }: Match): boolean {
    return this.lists.some(({ allowed }) => allowed.some((pattern) => text.slice(start, end).search(pattern) >= 0));
  }

  private allowsId(id: string): boolean {
    return this.lists.some(({ allowedIds }) => allowedIds.includes(id));
  }

  private forbids(path: string): boolean {
    return this.lists.some((list) => list.forbids(path));
  }

  private skips(path: string, rule: string): boolean {
    // A list would match its own rules, and our encoded snapshots would match a short name by chance.
    const isOurs = path.endsWith(RULE_LIST) || SNAPSHOTS.test(path);
    if (isOurs && !rule.startsWith(CREDENTIALS_GROUP)) return true;
    return this.lists.some((list) => list.skips(path, rule));
  }
}

/** The scanner for a folder of the user's, with their own lists. Throws a UserError if a list cannot be read. */
export function loadScanner(folder: string): Scanner {
  return new Scanner(listsAround(realpathSync.native(folder)));
}
