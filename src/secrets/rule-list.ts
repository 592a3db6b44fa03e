// The user's list of what may not leave the machine, and of what may.
import { readFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import ignore from "ignore";
import { ancestors, findRepository, inMainCheckout, type Repository } from "../git/repository.ts";
import { errorCode, errorMessage, UserError } from "../platform/errors.ts";
import { type ListLine, parseLine, RuleSyntaxError } from "./rule-syntax.ts";

export const RULE_LIST = ".domestique/disallowed-patterns.txt";

/**
 * The `file:` lines of the default list. Their exception is for them alone, wherever an upgrade has put it: below a
 * user's `file: .env*`, it would otherwise let `tests/.env` through.
 */
const DEFAULT_FILE_LINES = [
  "file: {.env,.env.local,.env.*.local}",
  "file: id_{rsa,ecdsa,ed25519}",
  "file: !**/{test,tests,testdata,fixtures,example,examples,template,templates}/**/{.env*,id_*}",
].map(parseLine);

export interface RuleList {
  rules: { name: string; pattern: RegExp }[];
  /** Whether no file may have this path. Paths are from the top of the work tree. */
  forbids(path: string): boolean;
  allowed: RegExp[];
  allowedIds: string[];
  skips(path: string, rule: string): boolean;
}

/** Globs are tried from the top of the work tree, and from `folder`, which holds the list. */
function globMatcher(globs: string[], folder: string): (path: string) => boolean {
  const matcher = ignore({ allowRelativePaths: true }).add(globs);
  const prefix = `${folder}/`;
  const matches = (path: string): boolean => path !== "" && matcher.ignores(path.normalize("NFC"));
  return (path) => matches(path) || (path.startsWith(prefix) && matches(path.slice(prefix.length)));
}

/** `source` names the list in errors. `folder` is its project's, from the top of the work tree. */
export function parseRuleList(text: string, source: string, folder = "."): RuleList {
  if (text.includes("\0")) throw new UserError(`${source} is not UTF-8 text. Save it as UTF-8.`);
  const lines = text.split(/\r\n?|\n/).flatMap((raw, index): ListLine[] => {
    try {
      const line = parseLine(raw);
      return line?.kind === "rule" ? [{ name: `pattern on line ${index + 1}`, ...line }] : line ? [line] : [];
    } catch (error) {
      throw error instanceof RuleSyntaxError ? new UserError(`${source}:${index + 1} ${error.message}`) : error;
    }
  });
  const all = <Kind extends ListLine["kind"]>(kind: Kind) =>
    lines.filter((line): line is Extract<ListLine, { kind: Kind }> => line.kind === kind);
  const skipped = [...new Set(all("skip").map(({ rules }) => rules))].map((rules) => ({
    rules: rules.toLowerCase(),
    matches: globMatcher(
      all("skip").flatMap((line) => (line.rules === rules ? line.globs : [])),
      folder,
    ),
  }));
  const usersFiles = all("file").filter((line) => !DEFAULT_FILE_LINES.some((ours) => isDeepStrictEqual(ours, line)));
  const forbidding = [all("file"), usersFiles].map((files) =>
    globMatcher(
      files.flatMap(({ globs }) => globs),
      folder,
    ),
  );
  return {
    rules: all("rule").map(({ name = "", pattern }) => ({ name, pattern })),
    forbids: (path) => forbidding.some((matches) => matches(path)),
    allowed: all("allow").map(({ pattern }) => pattern),
    allowedIds: all("allow-id").map(({ id }) => id),
    skips: (path, rule) => skipped.some(({ rules, matches }) => rule.toLowerCase().startsWith(rules) && matches(path)),
  };
}

/** Undefined if there is no such file. */
function readRuleList(path: string, folder?: string): RuleList | undefined {
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw new UserError(
      `The rule list ${path} cannot be read (${errorMessage(error)}). Make it a file that you can read.`,
    );
  }
  return parseRuleList(text, path, folder);
}

/** The list for names that are secret themselves. It is in git's directory, so it is never pushed. */
export function privateListPath({ commonDir }: Repository): string {
  return join(commonDir, "info", basename(RULE_LIST));
}

export function privateList(repository: Repository | undefined): RuleList[] {
  const list = repository && readRuleList(privateListPath(repository));
  return list ? [list] : [];
}

/** The list of the project at `root`. A guest's is in the main checkout only. */
export function projectList(root: string, repository: Repository | undefined): RuleList | undefined {
  const folder = relative(repository?.top ?? root, root);
  const twin = inMainCheckout(root, repository);
  return (
    readRuleList(join(root, RULE_LIST), folder) ?? (twin ? readRuleList(join(twin, RULE_LIST), folder) : undefined)
  );
}

/** The lists on disk that hold for a folder: its own, those above it in the work tree, and the private one. */
export function listsAround(folder: string): RuleList[] {
  const repository = findRepository(folder);
  const lists = ancestors(folder, repository?.top ?? folder).map((root) => projectList(root, repository));
  return [...lists.filter((list) => list !== undefined), ...privateList(repository)];
}
