// Commit messages in the style of the repository's own history.
import { gitAsync } from "../../git/run.ts";
import type { PathKind } from "../../project/path-kinds.ts";
import { isKind } from "../../project/path-kinds.ts";
import { oneLine } from "../text.ts";

export interface CommitStyle {
  /** `feat(api): …`, `api: …` or neither. */
  prefix: "conventional" | "area" | "none";
  /** How the words after the prefix start. Undefined leaves them as they are. */
  firstLetter?: "upper" | "lower";
  isSignedOff?: boolean;
}

export interface CommitFacts {
  title: string;
  /** What changed and why, in Markdown. */
  body: string;
  paths: string[];
  /** Whole lines, such as `Refs: shop-4f2`. */
  trailers?: string[];
}

const SAMPLE_SIZE = 50;
const WIDTH = 72;
const MAX_BODY_LINES = 40;
const CONVENTIONAL = /^(?:feat|fix|docs|style|refactor|perf|tests?|build|ci|chore|revert)(?:\([^)]*\))?!?: /;
const AREA = /^[\w./-]+(?:, ?[\w./-]+)*: /;
const COMMITLINT_CONFIG = /^(?:\.commitlintrc(?:\.\w+)?|commitlint\.config\.\w+)$/m;

/** Reads the style from the latest commits below `commit`, leaving out those of bots. */
export async function readCommitStyle(folder: string, commit = "HEAD"): Promise<CommitStyle> {
  const [log, files] = await Promise.all([
    gitAsync(
      folder,
      [
        "log",
        "--no-merges",
        `-${SAMPLE_SIZE}`,
        "--format=%an%x00%s%x00%(trailers:key=Signed-off-by,separator=%x20)",
        commit,
        "--",
      ],
      { allow: [128] },
    ),
    gitAsync(folder, ["ls-tree", "--name-only", "--full-tree", commit], { allow: [128] }),
  ]);
  const commits = log.split("\n").filter((line) => line && !line.includes("[bot]\0"));
  const subjects = commits.map((line) => line.split("\0")[1] ?? "");
  const most = (pattern: RegExp, among = subjects): boolean =>
    among.filter((subject) => pattern.test(subject)).length * 2 > among.length;

  const isConventional = COMMITLINT_CONFIG.test(files) || most(CONVENTIONAL);
  const prefix = isConventional ? "conventional" : most(AREA) ? "area" : "none";
  const words = subjects.map((subject) => subject.replace(CONVENTIONAL, "").replace(AREA, ""));
  const style: CommitStyle = { prefix, isSignedOff: most(/\0Signed-off-by/i, commits) };
  if (COMMITLINT_CONFIG.test(files)) return { ...style, firstLetter: "lower" };
  // One or two commits, such as "init", are no convention.
  if (prefix === "none" && subjects.length < 3) return style;
  return { ...style, firstLetter: most(/^\p{Ll}/u, words) ? "lower" : most(/^\p{Lu}/u, words) ? "upper" : undefined };
}

const TYPES_BY_PATH: PathKind[] = ["docs", "test", "ci"];
const TYPE_BY_VERB: [string, RegExp][] = [
  ["fix", /^(?:fix|correct|repair|prevent|resolve|avoid|stop)\b/i],
  ["refactor", /^(?:refactor|rename|move|extract|simplify|split|inline|restructure)\b/i],
  ["perf", /^(?:speed up|optimi[sz]e)\b/i],
  ["chore", /^(?:bump|upgrade|pin|clean|tidy|remove|delete)\b/i],
];

function conventionalType(title: string, paths: string[]): string {
  const byPaths = TYPES_BY_PATH.find((kind) => paths.length > 0 && paths.every((path) => isKind(kind, path)));
  return byPaths ?? TYPE_BY_VERB.find(([, pattern]) => pattern.test(title))?.[0] ?? "feat";
}

/** The folder that holds all the paths, such as `net/http`, or a lone file's name. */
function areaOf(paths: string[]): string {
  const [first = [], ...others] = paths.map((path) => path.replace(/^(?:src|lib|packages)\//, "").split("/"));
  const shared = first.slice(0, -1).filter((_, depth) => {
    return others.every((path) => path.slice(0, depth + 1).join("/") === first.slice(0, depth + 1).join("/"));
  });
  if (shared.length > 0) return shared.slice(0, 2).join("/");
  return others.length === 0 && first[0] ? first[0].replace(/(?<=.)\.\w+$/, "") : "all";
}

/** Only an ordinary word changes case: `JSON`, `parseUrl` and `index.ts` stay. */
function withFirstLetter(text: string, letter: CommitStyle["firstLetter"]): string {
  if (!letter) return text;
  return text.replace(/^\p{L}(?=\p{Ll}*(?: |$))/u, (it) => (letter === "upper" ? it.toUpperCase() : it.toLowerCase()));
}

/** The first sentence of a text, without Markdown's heading marks or a label such as `Goal:`. */
export function titleOf(text: string): string {
  const unlabelled = text.trim().replace(/^(?:(?:#+|[-*]) +)?(?:(?:goal|task)(?::\s+|\s*\n\s*))?/i, "");
  const bare = oneLine(unlabelled.split(/[\r\n]/, 1)[0] ?? "");
  return bare.replace(/(?<!\b(?:e\.g|i\.e|etc|vs))[.!](?: +\p{Lu}.*)?$/u, "");
}

/** Cuts at a word, and drops a dangling "and" or "the". */
function shortened(text: string): string {
  if (text.length <= WIDTH) return text;
  const cut = text.slice(0, WIDTH + 1).replace(/ \S*$/, "");
  return cut
    .slice(0, WIDTH)
    .replace(/(?:[ ,;:]+(?:a|an|and|as|at|by|for|in|of|on|or|so|that|the|to|with))*[ ,;:]*$/, "");
}

export function commitSubject({ prefix, firstLetter }: CommitStyle, title: string, paths: string[]): string {
  const words = titleOf(title);
  if (CONVENTIONAL.test(words) || (prefix === "area" && AREA.test(words))) return shortened(words);
  const label = prefix === "conventional" ? conventionalType(words, paths) : prefix === "area" ? areaOf(paths) : "";
  return shortened(`${label && `${label}: `}${withFirstLetter(words, firstLetter)}`);
}

/** Prose only: a plan's code blocks and headings repeat the diff, and git takes `#` for a comment. */
function bodyLines(markdown: string): string[] {
  const prose = markdown
    .replace(/\r\n?/g, "\n")
    .replace(/^ *(`{3,}|~{3,}).*?(?:^ *\1 *$|(?![\s\S]))/gms, "")
    .replace(/^(?:#+ *|---+$)/gm, "")
    .replace(/^( *[-*+]) \[[ xX]\]/gm, "$1")
    .replace(/(?!\n)\p{Cc}/gu, " ")
    .replace(/\n\s*\n/g, "\n\n")
    .trim();
  const wrap = (line: string): string[] => {
    const indent = /^ *[-*+] /.test(line) ? "  " : "";
    const pieces = line.match(new RegExp(`.{1,${WIDTH - indent.length}}(?= |$)| *\\S+`, "g")) ?? [""];
    return pieces.map((piece, at) => (at === 0 ? piece.trimEnd() : indent + piece.trim()));
  };
  const lines = prose.split("\n", MAX_BODY_LINES + 1).flatMap(wrap);
  if (lines.length <= MAX_BODY_LINES) return lines;
  const lastParagraph = lines.lastIndexOf("", MAX_BODY_LINES);
  return lines.slice(0, lastParagraph > 0 ? lastParagraph : MAX_BODY_LINES);
}

export function commitMessage(style: CommitStyle, { title, body, paths, trailers = [] }: CommitFacts): string {
  const subject = commitSubject(style, title, paths);
  const wasCut = !subject.toLowerCase().endsWith(oneLine(title).replace(/[.!]$/, "").toLowerCase());
  const text = bodyLines(wasCut && !body.includes(title) ? `${title}\n\n${body}` : body).join("\n");
  return `${[subject, text, trailers.join("\n")].filter(Boolean).join("\n\n")}\n`;
}
