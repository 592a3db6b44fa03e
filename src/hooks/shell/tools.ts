// Which files a project's own tools rewrite: formatters, linters that fix, and package managers.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { hasOption, splitArguments, valueAfter } from "./arguments.ts";
import { isInterpreter } from "./inline-scripts.ts";

/** Whatever the program, these options ask it to change the files that it reads. */
const FIXING_OPTION =
  /^--(?:fix(?:-only)?|write|apply(?:-unsafe)?|in-?place|auto-?correct(?:-all)?|update-?(?:snapshots?|goldens))$/i;
const CHECKING_OPTION =
  /^(?:--?(?:check.*|diff|dry(?:-?run)?|verify-no-changes|stdout|help)|--(?:output|emit)=(?:none|stdout)|-h)$/;

/** Formatters and codemods that write unless they are told only to check. */
const FORMATTER =
  /^(?:black|isort|rustfmt|stylua|pyupgrade|swiftformat|dos2unix|unix2dos|jscodeshift|create-[\w-]+)(?= |$)/;
/** Programs that write when they get one of these options. */
const FIXING_SWITCHES: [RegExp, string[]][] = [
  [/^(?:prettier|gofmt|gofumpt|goimports|shfmt|codespell)(?= |$)/, ["-w"]],
  [/^(?:clang-format|autopep8|yapf|autoflake)(?= |$)/, ["-i"]],
  [/^(?:ast-grep|sg)(?= |$)/, ["-U", "--update-all"]],
  [/^(?:ncu|npm-check-updates)(?= |$)/, ["-u", "--upgrade"]],
  [/^rubocop(?= |$)/, ["-a", "-A"]],
  [/^(?:jest|vitest(?: run)?)(?= |$)/, ["-u", "--update"]],
  [/^ktlint(?= |$)/, ["-F", "--format"]],
];
/** Tools and a project's own scripts use the same few words for changing files: `rails generate`, `npm run lint:fix`. */
const CHANGING_WORD =
  /^(?:fix|prettier|add|init|new|create|scaffold|bump|g|generate(?:[:-]\S+)?|codegen|makemigrations|startapp|auto-?update|revision|\S+[:-](?:fix|write|apply|create|generate)|spotlessApply)$/;
/** What stands before that word besides the program, as in `npm run fix` and `python manage.py startapp`. */
const BEFORE_WORD = /^(?:run|pub|app|\S*manage\.py|artisan)$/;
/** Programs that use those words for things outside the project's source. */
const WORKS_ELSEWHERE =
  /^(?:docker|podman|kubectl|oc|kind|helm|terraform|tofu|pulumi|conda|(?:micro)?mamba|brew|apk|tmux|screen|prisma|skills|mkdir|cd)$/;

/** Commands that change which packages a project depends on, and the file that says so. */
const DEPENDENCY_CHANGES: [RegExp, string][] = [
  [/^(?:npm|pnpm|yarn|bun|expo) (?:workspace \S+ )?(?:add|i|install|remove|rm|un|uninstall) \S/, "package.json"],
  [
    /^(?:npm|pnpm|yarn|bun) (?:up|update|upgrade|dedupe|init|audit fix|pkg (?:set|delete)|version \S+)(?: |$)/,
    "package.json",
  ],
  [/^(?:uv|poetry|pdm|rye|pixi) (?:add|remove|lock|update)(?: |$)/, "pyproject.toml"],
  [/^pipenv (?:(?:install|uninstall) \S|lock|update)/, "Pipfile"],
  [/^cargo (?:add|remove|rm|update)(?: |$)/, "Cargo.toml"],
  [/^go (?:get|mod (?:tidy|edit|init|vendor))(?: |$)/, "go.mod"],
  [/^bundle (?:add|remove|update)(?: |$)/, "Gemfile"],
  [/^composer (?:require|remove|update)(?: |$)/, "composer.json"],
  [/^dotnet (?:add|remove) /, "*.csproj"],
];
/** With these, a package is installed and the project does not come to depend on it. */
const ELSEWHERE = ["-g", "--global", "--no-save"];
const FOLDER_OPTIONS = ["--prefix", "-C", "--dir", "--cwd"];
const VALUE_OPTIONS = `${FOLDER_OPTIONS.join(" ")} --filter -F --workspace --config --ignore-path --ext --line-length --loglevel --omit --include --registry --cache --reporter --network-timeout --install-strategy`;

function isChangingCommand(program: string, [first = "", second = ""]: string[], folder: string): boolean {
  const word = BEFORE_WORD.test(first) ? second : first;
  if (word === "fmt" || word === "format") return true;
  // In `diff new old`, the word is a file.
  return CHANGING_WORD.test(word) && !WORKS_ELSEWHERE.test(program) && !existsSync(resolve(folder, word));
}

/** Operands that look like paths. A tool that is given none goes through the whole folder. */
function targets(operands: string[], folder: string): string[] {
  const paths = operands.filter((operand) => /[./*]/.test(operand) || existsSync(resolve(folder, operand)));
  return paths.length > 0 ? paths : ["*"];
}

/** The files that a call rewrites, from its folder. They may be globs. */
export function rewrittenBy(program: string, args: string[], folder: string): string[] {
  // A script's own options follow `--`, as in `npm run lint -- --fix`.
  const { options, operands } = splitArguments(
    args.filter((arg) => arg !== "--"),
    program === "npm" ? `${VALUE_OPTIONS} -w` : VALUE_OPTIONS,
  );
  const onlyPrints = args.at(-1) === "--version" || (["make", "just"].includes(program) && hasOption(options, "-n"));
  if (onlyPrints || options.some((option) => CHECKING_OPTION.test(option))) return [];
  const line = [program, ...operands].join(" ");
  const manifest = DEPENDENCY_CHANGES.find(([pattern]) => pattern.test(line))?.[1];
  if (manifest)
    return hasOption(options, ...ELSEWHERE) ? [] : [join(valueAfter(args, ...FOLDER_OPTIONS) ?? ".", manifest)];
  const rewrites =
    FORMATTER.test(line) ||
    isChangingCommand(program, operands, folder) ||
    options.some((option) => FIXING_OPTION.test(option)) ||
    FIXING_SWITCHES.some(([pattern, switches]) => pattern.test(line) && hasOption(options, ...switches));
  // An interpreter's operand is the tool itself, as in `node lint.js --fix`.
  return rewrites ? targets(operands.slice(isInterpreter(program) ? 1 : 0), folder) : [];
}
