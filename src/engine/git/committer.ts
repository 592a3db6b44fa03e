import { gitAsync } from "../../git/run.ts";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { type CommitFacts, type CommitStyle, commitMessage, readCommitStyle } from "./message.ts";

/** A key whose passphrase nobody is there to type must not hang a run. */
const SIGNING_TIMEOUT_MS = 60_000;

const FALLBACK_IDENTITY = {
  GIT_AUTHOR_NAME: "domestique",
  GIT_AUTHOR_EMAIL: "domestique@localhost",
  GIT_COMMITTER_NAME: "domestique",
  GIT_COMMITTER_EMAIL: "domestique@localhost",
};

/** Writes commits as the user would: under their name, in the repo's style, and signed if they sign. It moves no ref. */
export class Committer {
  private constructor(
    private readonly folder: string,
    readonly style: CommitStyle,
    private readonly signs: boolean,
    private readonly env: Record<string, string>,
  ) {}

  /** The style is read from the history of `head`. */
  static async open(folder: string, head = "HEAD"): Promise<Committer> {
    const [style, signs, identity] = await Promise.all([
      readCommitStyle(folder, head),
      gitAsync(folder, ["config", "--type=bool", "commit.gpgSign"], { allow: [1] }),
      gitAsync(folder, ["var", "GIT_COMMITTER_IDENT"], { allow: [128] }),
    ]);
    return new Committer(folder, style, signs.trim() === "true", identity ? {} : FALLBACK_IDENTITY);
  }

  message(facts: CommitFacts): string {
    return commitMessage(this.style, facts);
  }

  /** `files` is a tree, or a commit whose tree is meant. */
  async commit(files: string, parents: string[], message: string): Promise<string> {
    const args = ["commit-tree", `${files}^{tree}`, ...parents.flatMap((parent) => ["-p", parent])];
    const options = { input: message, env: this.env, timeoutMs: SIGNING_TIMEOUT_MS };
    try {
      return (await gitAsync(this.folder, this.signs ? [...args, "-S"] : args, options)).trim();
    } catch (error) {
      if (!this.signs) throw error;
      throw new UserError(
        `commit.gpgSign is on, but git could not sign. Unlock your key in its agent, then run again. ${errorMessage(error)}`,
      );
    }
  }

  /** Fails now if signing would fail later, after the work is paid for. */
  async requireSigning(commit: string): Promise<void> {
    if (this.signs) await this.commit(commit, [], "Signing test\n");
  }
}
