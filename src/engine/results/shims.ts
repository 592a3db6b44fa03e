// Small scripts that stand first on a check's PATH. Each adds what results by test need, and starts the real program.
import { closeSync, mkdirSync, openSync, readSync, realpathSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { quote } from "shell-quote";
import { findProgram } from "../../platform/programs.ts";

/** Programs that only read and complain. Nothing else is ever stepped past, since `&&` may guard what follows. */
export const LINTERS: string[] = [
  ..."eslint xo standard semistandard ts-standard biome oxlint jshint tslint stylelint prettier markdownlint".split(
    " ",
  ),
  ..."tsc vue-tsc svelte-check tsd flow".split(" "),
  ..."ruff flake8 pylint pycodestyle black isort mypy pyright".split(" "),
  ..."golangci-lint staticcheck rubocop shellcheck phpstan".split(" "),
];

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

/** Each of `linters` then exits 0, and leaves its output in `NAME.failed` if it fails. Returns a shell for npm's scripts. */
export function writeLinterShims(folder: string, linters: string[]): string {
  for (const name of linters) {
    writeScript(folder, name, [
      LEAVE_PATH,
      `[ -z "$DOMESTIQUE_RUNNER" ] || exec ${name} "$@"`,
      `output=$(${name} "$@" 2>&1); code=$?; printf '%s\\n' "$output"`,
      "case $code in 0 | 126 | 127) exit $code;; esac",
      `printf '%s\\n' "$output" >> "$DOMESTIQUE_RESULTS/${name}.failed"`,
    ]);
  }
  // npm puts node_modules/.bin before all else.
  writeScript(folder, "script-shell", [`PATH=\${0%/*}:$PATH exec sh "$@"`]);
  return join(folder, "script-shell");
}
