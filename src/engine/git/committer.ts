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
    /** The user's `Signed-off-by` line, if they have told git that they sign off. */
    private readonly signOff: string[],
  ) {}

  /** The style is read from the history of `head`. */
  static async open(folder: string, head = "HEAD"): Promise<Committer> {
    const [style, signs, signsOff, identity] = await Promise.all([
      readCommitStyle(folder, head),
      gitAsync(folder, ["config", "--type=bool", "commit.gpgSign"], { allow: [1] }),
      gitAsync(folder, ["config", "--type=bool", "format.signOff"], { allow: [1] }),
      gitAsync(folder, ["var", "GIT_COMMITTER_IDENT"], { allow: [128] }),
    ]);
    const signOff = identity && signsOff.trim() === "true" ? [`Signed-off-by: ${identity.replace(/>.*/s, ">")}`] : [];
    return new Committer(folder, style, signs.trim() === "true", identity ? {} : FALLBACK_IDENTITY, signOff);
  }

  /** `publish` makes text fit to leave this machine. */
  message({ title, body, paths, trailers = [] }: CommitFacts, publish = (text: string): string => text): string {
    return commitMessage(this.style, {
      title: publish(title),
      body: publish(body),
      paths,
      trailers: [...trailers, ...this.signOff],
    });
  }

  /** What to tell a user who does not sign off, in a repository where most commits are. */
  get advice(): string | undefined {
    if (!this.style.isSignedOff || this.signOff.length > 0) return undefined;
    return "Most commits here have a Signed-off-by line. To have yours added, run `git config format.signOff true`.";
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
