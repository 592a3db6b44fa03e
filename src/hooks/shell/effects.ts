// What a command line would do, as far as its text shows. Scripts, aliases and other programs' insides stay unknown.
import { TRACKERS } from "../../trackers/index.ts";
import { operandsOf } from "./arguments.ts";
import { type SimpleCommand, simpleCommands } from "./commands.ts";
import { fileEffects } from "./files.ts";
import { gitEffects, isGitQuery } from "./git.ts";
import { UNKNOWN } from "./output.ts";
import { unwrap } from "./wrappers.ts";

/** `path` is the file for `write` and `remove`, where it may be a glob. Otherwise it is the folder acted on. */
export type Effect = { path: string } & (
  | { kind: "commit" | "push"; skipsHooks?: boolean }
  /** `close` closes a task, and `advance` claims one or sends it to review. */
  | { kind: "close" | "advance" }
  /** `discard` throws away uncommitted work. `dropHistory` deletes or moves a branch, a tag, a stash or a work tree. */
  | { kind: "discard" | "dropHistory" }
  /** It sets `core.hooksPath`. */
  | { kind: "moveHooks" }
  | { kind: "createRepository"; bare: boolean }
  /** A log is a program's output that is kept in a file. */
  | { kind: "write"; isLog?: boolean }
  | { kind: "remove"; recursive: boolean }
);

type PlainEffect = "commit" | "push" | "close" | "advance";

/** Other programs that commit, push or close a task, by their name and operands. */
const PROGRAMS: [RegExp, PlainEffect][] = [
  [/^(?:domestique|dom) task done\b/, "close"],
  [/^(?:domestique|dom) task (?:next|review|drop)\b/, "advance"],
  [
    /^(?:gh|glab|hub) (?:(?:pr|mr) (?:merge|create|update-branch)|repo sync|stack (?:submit|push|sync)|release create|push|merge|sync)\b/,
    "push",
  ],
  [/^gh api \S*\/merges?\b/, "push"],
  [/^(?:gt (?:submit|ss|merge)|jj git push|lerna (?:version|publish)|cargo release|changeset publish)\b/, "push"],
  [/^(?:release-it|semantic-release|gh-pages|np)(?: |$)/, "push"],
  [/^(?:npm|pnpm|yarn|bun pm) version \S/, "commit"],
  [/^(?:gt (?:create|modify)|jj (?:commit|squash)|cz (?:commit|c|bump))\b/, "commit"],
  [/^(?:standard-version|bumpp|bump2?version|git-cz)(?: |$)/, "commit"],
];
const HARMLESS_OPTIONS = ["--help", "-h", "--dry-run", "--no-git-tag-version"];
const READING =
  "cd pwd ls cat head tail wc grep rg echo printf diff sort uniq cut tr jq which stat file tree du test [ true date sleep";

function programEffects(command: SimpleCommand): Effect[] {
  const [program = "", ...args] = command.words;
  const path = command.folder;
  if (program === "git") return gitEffects(args, command);
  const tracker = TRACKERS.find((candidate) => candidate.program?.name === program);
  const tracked = tracker?.program?.effectOf(args);
  if (tracked && tracked !== "write") return [{ kind: tracked, path }];
  if (args.some((arg) => HARMLESS_OPTIONS.includes(arg))) return [];
  const line = [program, ...operandsOf(args, "-R --repo -X --method")].join(" ");
  const kind = PROGRAMS.find(([pattern]) => pattern.test(line))?.[1];
  return kind ? [{ kind, path }] : [];
}

export function commandsIn(script: string, folder: string): SimpleCommand[] {
  return simpleCommands(script, folder).flatMap((command) => unwrap(command));
}

export function effectsOf(script: string, startedIn: string): Effect[] {
  const isKnown = ({ path }: Effect): boolean => !path.replace(startedIn, "").includes(UNKNOWN);
  return commandsIn(script, startedIn).flatMap((command) => [
    ...fileEffects(command).filter(isKnown),
    ...programEffects(command),
  ]);
}

/** Whether the text alone shows that the script changes no file in the work tree. */
export function onlyReads(script: string, startedIn: string): boolean {
  return commandsIn(script, startedIn).every(({ words: [program = "", ...args], outputs }) => {
    const reads = program === "git" ? isGitQuery(args) : program === "" || READING.split(" ").includes(program);
    return reads && outputs.every((path) => path === "/dev/null");
  });
}
