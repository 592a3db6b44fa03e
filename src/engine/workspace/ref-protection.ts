import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { gitQuoted, literalPattern } from "../../text/quoting.ts";

export const NO_PUSH = '[url "no-push://"]\npushInsteadOf =\n';

const NO_TRANSPORT = ["file", "ssh", "git", "http", "https"].map((name) => `[protocol "${name}"]\nallow = never\n`);
const REFUSE_REF_UPDATES = `#!/bin/sh
test "$1" = prepared || exit 0
cut -d ' ' -f 3 | grep -e '^refs/' -e '^HEAD$' >>"\${0%/*}/refused" || exit 0
echo "domestique: a task may not change the user's repository" >&2
exit 1
`;
/** How many of the newest reflog entries are searched for a program's mark. */
const REFLOG_ENTRIES = 2000;

/** GIT_CONFIG_PARAMETERS is a list of `'key=value'`, quoted as for a shell. Every version of git reads that form. */
function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** Stops the programs of one checkout from changing the user's own refs with git, and knows if they tried. */
export class RefProtection {
  private markedEmail?: string;

  constructor(
    private readonly repo: Repository,
    private readonly folder: string,
    private readonly checkoutPath: string,
  ) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "reference-transaction"), REFUSE_REF_UPDATES, { mode: 0o755 });
    writeFileSync(join(folder, "user"), `[core]\nhooksPath = ${gitQuoted(folder)}\n${NO_TRANSPORT.join("")}`);
    writeFileSync(join(folder, "submodule"), NO_PUSH);
  }

  /** Forgets what earlier programs did. */
  reset(): void {
    this.markedEmail = undefined;
    writeFileSync(join(this.folder, "refused"), "");
  }

  /** Settings that apply only when git is run in the user's repository. Codex would drop GIT_CONFIG_KEY_n. */
  environment(): Record<string, string> {
    const include = (gitDir: string, file: string): string => {
      // The setting is split at its first "=", so one in the path is matched by the wildcard "?".
      const pattern = literalPattern(gitDir).replaceAll("=", "?");
      return singleQuoted(`includeIf.gitdir:${pattern}.path=${join(this.folder, file)}`);
    };
    const settings = [
      process.env.GIT_CONFIG_PARAMETERS,
      include(this.repo.commonDir, "user"),
      include(`${this.repo.commonDir}/`, "user"),
      include(`${this.checkoutPath}/.git/modules/`, "submodule"),
    ];
    return { GIT_CONFIG_PARAMETERS: settings.filter(Boolean).join(" ") };
  }

  /**
   * For a program outside the sandbox, which can get past the hook, as a push from a clone does. A committer address of
   * its own tells its reflog entries from the user's.
   */
  markingEnvironment(): Record<string, string> {
    this.markedEmail ??= `${randomUUID()}@domestique.invalid`;
    return { GIT_COMMITTER_EMAIL: this.markedEmail };
  }

  /** The user's refs that a program moved, or tried to move. */
  async movedRefs(): Promise<string[]> {
    const refused = readFileSync(join(this.folder, "refused"), "utf8").split("\n").filter(Boolean);
    if (!this.markedEmail) return refused;
    const args = ["log", "--walk-reflogs", "--all", "--ignore-missing", `-${REFLOG_ENTRIES}`, "--format=%ge %gD"];
    const entries = (await gitAsync(this.repo.top, args, { allow: [128] })).split("\n");
    const marked = entries.filter((entry) => entry.startsWith(`${this.markedEmail} `));
    return [...refused, ...marked.map((entry) => entry.replace(/^\S+ |@\{.*/g, ""))];
  }
}
