import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { encode } from "../../text/bytes.ts";
import { gitQuoted, literalPattern } from "../../text/quoting.ts";
import { gitFolders, linesOf } from "../git/repo.ts";

export const NO_PUSH = '[url "no-push://"]\npushInsteadOf =\n';

const NO_TRANSPORT = ["file", "ssh", "git", "http", "https"].map((name) => `[protocol "${name}"]\nallow = never\n`);
const REFUSE_REF_UPDATES = `#!/bin/sh
test "$1" = prepared || exit 0
cut -d ' ' -f 3 | grep -e '^refs/' -e '^HEAD$' >>"\${0%/*}/refused" || exit 0
echo "domestique: a task may not change the user's repository" >&2
exit 1
`;
/** File times are coarser than the clock. */
const CLOCK_SLACK_MS = 2000;

/** Keeps the programs of one worktree from changing the user's own repository with git, and knows if they tried. */
export class Guard {
  private signed?: { email: string; since: number };

  constructor(
    private readonly repo: Repository,
    private readonly folder: string,
    private readonly tree: string,
  ) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "reference-transaction"), REFUSE_REF_UPDATES, { mode: 0o755 });
    writeFileSync(join(folder, "user"), `[core]\nhooksPath = ${gitQuoted(folder)}\n${NO_TRANSPORT.join("")}`);
    writeFileSync(join(folder, "submodule"), NO_PUSH);
  }

  /** Forgets what earlier programs did. */
  reset(): void {
    this.signed = undefined;
    writeFileSync(join(this.folder, "refused"), "");
  }

  /** Not GIT_CONFIG_KEY_n: Codex drops every variable with KEY in its name, and git then refuses to start. */
  environment(): Record<string, string> {
    const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
    const include = (gitDir: string, file: string): string =>
      `${quoted(`includeIf.gitdir:${literalPattern(gitDir)}.path`)}=${quoted(join(this.folder, file))}`;
    const settings = [
      process.env.GIT_CONFIG_PARAMETERS,
      include(this.repo.commonDir, "user"),
      include(`${this.repo.commonDir}/`, "user"),
      include(`${this.tree}/.git/modules/`, "submodule"),
    ];
    return { GIT_CONFIG_PARAMETERS: settings.filter(Boolean).join(" ") };
  }

  /** Some routes pass the hook by, such as a push from a clone. With this, the reflog tells them from the user's doing. */
  signature(): Record<string, string> {
    this.signed ??= { email: `${randomUUID()}@domestique.invalid`, since: Date.now() - CLOCK_SLACK_MS };
    return { GIT_COMMITTER_EMAIL: this.signed.email };
  }

  /** The user's refs that a program moved or tried to move, in bytes. */
  trespasses(): string[] {
    const refused = linesOf(readFileSync(join(this.folder, "refused"), "latin1"));
    if (!this.signed) return refused;
    const { email, since } = this.signed;
    const moved = gitFolders(this.repo).flatMap((gitDir) => {
      const [logs, heads] = [join(gitDir, "logs"), join(gitDir, "logs/refs/heads")];
      const branches = existsSync(heads) ? readdirSync(heads, { recursive: true, encoding: "utf8" }) : [];
      const signed = [join(logs, "HEAD"), ...branches.map((name) => join(heads, name))].filter((log) => {
        const found = statSync(log, { throwIfNoEntry: false });
        return found?.isFile() && found.mtimeMs >= since && readFileSync(log).includes(email);
      });
      return signed.map((log) => encode(relative(logs, log)));
    });
    return [...refused, ...moved];
  }
}
