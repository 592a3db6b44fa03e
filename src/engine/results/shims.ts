// Small scripts that stand first on a check's PATH. Each adds what results by test need, and starts the real program.
import { closeSync, mkdirSync, openSync, readSync, realpathSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { quote } from "shell-quote";
import { findProgram } from "../../platform/programs.ts";
import { filesIn } from "../../project/stacks/files.ts";
import { trace } from "../../project/stacks/scripts.ts";

const namesIn = (text: string): string[] => text.split(/,\s+/);

/** These can fail a test of types, and `tsc` may write what the tests run. */
const TYPE_CHECKERS = namesIn("tsc, vue-tsc, svelte-check, tsd, tstyche, flow, mypy, pyright");
/** Programs that only read and complain. Nothing else is ever stepped past, since `&&` may guard what follows. */
export const LINTERS: string[] = [
  ...TYPE_CHECKERS,
  ...namesIn(`eslint, xo, standard, semistandard, ts-standard, biome, oxlint, jshint, tslint, stylelint, prettier,
    markdownlint, ruff, flake8, pylint, pycodestyle, black, isort, go vet, golangci-lint, staticcheck, cargo clippy,
    cargo fmt, rubocop, shellcheck, phpstan`),
];
/** These find a linter by other means than PATH. */
const LAUNCHERS = namesIn("python -m, python3 -m, uv run, poetry run, bundle exec");

/** The linters that a command is seen to run, in the checkout at `top`. */
export function lintersIn(top: string, command: string): string[] {
  const { steps } = trace(filesIn(top), command);
  return LINTERS.filter((name) => steps.some(({ text }) => `${text} `.startsWith(`${name} `)));
}

/** A version manager looks further along PATH for the real program, and must not find the shim again. */
const LEAVE_PATH = `own=\${0%/*}:; while case $PATH in *"$own"*) ;; *) false;; esac; do PATH=\${PATH%%"$own"*}\${PATH#*"$own"}; done`;
const WITH_PYTHON_PATH = `case :$PYTHONPATH: in *":$DOMESTIQUE_RESULTS/python:"*) ;; *) export PYTHONPATH="$DOMESTIQUE_RESULTS/python\${PYTHONPATH:+:$PYTHONPATH}";; esac`;

/** A command such as `PYTHONPATH=src pytest` replaces our variables, so they are set again here. */
const PREPARATIONS: Record<string, string> = {
  python: WITH_PYTHON_PATH,
  python3: WITH_PYTHON_PATH,
  pytest: WITH_PYTHON_PATH,
  // `GOFLAGS=-json` would make `go vet` exit 0 on findings.
  go: `if [ "$1" = test ] && [ -z "$DOMESTIQUE_RUNNER" ]; then shift; export DOMESTIQUE_RUNNER=go
  for word; do shift; [ "$word" = -failfast ] || set -- "$@" "$word"; done
  case " $* $GOFLAGS" in *" -cover"* | *" -c "* | *" -fuzz"*) ;; *) case $DOMESTIQUE_FOLLOW in *.go*) set -- "-coverprofile=$DOMESTIQUE_RESULTS/$$.go" "$@";; esac;; esac
  set -- test -v "$@"; fi`,
  // An old failure must not keep the other tests from running.
  cargo: `if [ "$1" = test ]; then case " $* " in *" --no-fail-fast "*) ;; *) shift; set -- test --no-fail-fast "$@";; esac; fi`,
};

function writeScript(folder: string, name: string, lines: string[]): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), ["#!/bin/sh", ...lines, ""].join("\n"), { mode: 0o755 });
}

function isNodeItself(path: string): boolean {
  const start = Buffer.alloc(2);
  const descriptor = openSync(path, "r");
  readSync(descriptor, start);
  closeSync(descriptor);
  return /\/node(?:js)?$/.test(realpathSync(path)) && start.toString() !== "#!";
}

/** Only a program that is on `path` gets one, so `command -v` answers as before. */
export function writeRunnerShims(folder: string, path: string, nodeOption: string): void {
  const find = (name: string): string | undefined => findProgram(name, path.split(delimiter));
  for (const [name, preparation] of Object.entries(PREPARATIONS))
    if (find(name)) writeScript(folder, name, [LEAVE_PATH, preparation, `exec ${name} "$@"`]);
  // This one stays on PATH, since npm is a Node program that starts the runner.
  const node = find("node");
  const withOption = `case $NODE_OPTIONS in *${quote([nodeOption])}*) ;; *) export NODE_OPTIONS=${quote([nodeOption])}" $NODE_OPTIONS";; esac`;
  if (node && isNodeItself(node)) writeScript(folder, "node", [withOption, `exec ${quote([node])} "$@"`]);
}

/**
 * Each of `linters` then exits 0, and leaves its output in `NAME.failed` if it fails. With `onlyTypes`, one that judges
 * style is not even started. Returns a shell for npm's scripts.
 */
export function writeLinterShims(folder: string, path: string, linters: string[], onlyTypes = false): string {
  const launchers = LAUNCHERS.filter((it) => findProgram(it.replace(/ .*/, ""), path.split(delimiter)));
  const calls = linters.flatMap((name) => ["", ...launchers].map((by) => ({ name, call: `${by} ${name}`.trim() })));
  for (const program of new Set(calls.map(({ call }) => call.replace(/ .*/, "")))) {
    const cases = calls.map(
      ({ name, call }) =>
        `"${call} "*) ${onlyTypes && !TYPE_CHECKERS.includes(name) ? "exit 0" : `linter='${name}'`};;`,
    );
    writeScript(folder, program, [
      LEAVE_PATH,
      `[ -z "$DOMESTIQUE_RUNNER" ] || exec ${program} "$@"`,
      `case "${program} $* " in ${cases.join(" ")} *) exec ${program} "$@";; esac`,
      `output=$(${program} "$@" 2>&1); code=$?; printf '%s\\n' "$output"`,
      "case $code in 0 | 126 | 127) exit $code;; esac",
      `printf '%s\\n' "$output" >> "$DOMESTIQUE_RESULTS/$linter.failed"`,
    ]);
  }
  // npm puts node_modules/.bin before all else.
  writeScript(folder, "script-shell", [`PATH=\${0%/*}:$PATH exec sh "$@"`]);
  return join(folder, "script-shell");
}
