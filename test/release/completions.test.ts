import { expect, test } from "vitest";
import { folder } from "../support/sandbox.ts";
import { installed } from "./support.ts";

/** zsh completes only in a terminal, so this types the line into one and records what is offered. */
const ZSH_DRIVER = `
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'autoload -U compinit; compinit -uC; eval "$(domestique completions zsh)"'
zpty -w shell 'compadd() { local -a m; (( \${@[(I)-[OAD]]} )) || { builtin compadd -O m "$@"; print -l -- $m >>../offered }; builtin compadd "$@" }'
zpty -w shell "$1"$'\\t\\C-aecho FINI""SHED '
zpty -r shell seen '*FINISHED*'
cat ../offered; rm ../offered`;

const BASH_DRIVER = `
eval "$(domestique completions bash)"
read -ra COMP_WORDS <<<"$1"
[[ $1 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
_domestique
printf '%s\\n' "\${COMPREPLY[@]}"`;

const DRIVERS = {
  bash: (line) => ["-c", BASH_DRIVER, "bash", line],
  zsh: (line) => ["-fc", ZSH_DRIVER, "zsh", line],
  fish: (line) => ["--no-config", "-c", "domestique completions fish | source; complete -C $argv[1]", line],
};

const OFFERS = {
  "domestique upd": ["update"],
  "dom --unin": ["--uninstall"],
  "dom update --so": ["--source"],
  "dom update --platform ": ["all", "both", "claude", "codex", "copilot", "opencode"],
  "dom --with gua": ["guard"],
  "dom completions ": ["bash", "fish", "zsh"],
};

test.each(Object.keys(DRIVERS).filter(installed))("%s completes commands, options and choices", (shell) => {
  const here = folder();
  for (const [line, expected] of Object.entries(OFFERS)) {
    const { stdout } = here.run(shell, DRIVERS[shell](line));
    expect([...new Set(stdout.match(/^[^\t\n]+/gm))].sort(), line).toEqual(expected);
  }
});

test("an unknown shell is wrong usage, and the message names the known ones", () => {
  const refused = folder().dom("completions", "csh");
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("bash, zsh, fish") });
});
