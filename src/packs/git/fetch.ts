// The only code that reaches a pack's repo. It uses plain git, so the user's own login and URL rewrites apply.
import { git, gitAsync } from "../../git/run.ts";
import { Exit, errorMessage, UserError } from "../../platform/errors.ts";
import { isTerminal } from "../../platform/output.ts";
import { withTempFolder } from "../../platform/temp.ts";
import { describeSource, type GitPin, type GitSource } from "../ref.ts";
import { readCache } from "./cache.ts";
import { cacheCommit } from "./tree.ts";
import { checkSource, remoteOf, withoutCredentials } from "./url.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;
const WHOLE_COMMIT = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/i;
const SHORT_COMMIT = /^[0-9a-f]{7,63}$/i;
/** Set inside a git hook, where they would point the fetch at the user's repo. */
const REPO_VARIABLES = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_OBJECT_DIRECTORY: undefined };

/** A pack's repo, as seen from an empty scratch repo. */
class Remote {
  constructor(
    private readonly scratch: string,
    private readonly source: GitSource,
    private readonly login: string,
  ) {}

  private async ask(command: string, options: string[], refs: string[] = []): Promise<string> {
    const seconds = Number(process.env.DOMESTIQUE_FETCH_TIMEOUT) || DEFAULT_TIMEOUT_SECONDS;
    const args = [command, ...options, "--", remoteOf(this.login) ?? this.source.url, ...refs];
    // Only a process that stays on the terminal can ask for a password.
    const canPrompt = await isTerminal(0);
    const env = { ...REPO_VARIABLES, ...(canPrompt ? {} : { GIT_TERMINAL_PROMPT: "0" }) };
    const started = Date.now();
    try {
      return await (canPrompt ? git : gitAsync)(this.scratch, args, { env, timeoutMs: seconds * 1000 });
    } catch (error) {
      const advice =
        Date.now() - started >= seconds * 1000
          ? `The limit is ${seconds} seconds, and DOMESTIQUE_FETCH_TIMEOUT raises it.`
          : "Check the URL, and that `git clone` works for it with your own login.";
      const cause = withoutCredentials(errorMessage(error));
      throw new UserError(`${describeSource(this.source)} cannot be fetched. ${cause}\n${advice}`, Exit.source);
    }
  }

  /** The commit of `HEAD`, and of each `refs/heads/…` and `refs/tags/…`. */
  async refs(): Promise<Map<string, string>> {
    const listed = await this.ask("ls-remote", [], ["HEAD", "refs/heads/*", "refs/tags/*"]);
    // An annotated tag is listed twice, and the later line has its commit.
    return new Map(
      [...listed.matchAll(/^(\w+)\t(.+?)(?:\^\{\})?$/gm)].map(([, commit, ref]) => [ref as string, commit as string]),
    );
  }

  private commitNamed(name: string): string {
    const args = ["--git-dir=.", "rev-parse", "--quiet", "--verify", `${name}^{commit}`];
    return git(this.scratch, args, { allow: [1] }).trim();
  }

  /** Brings a ref or a commit into the cache, and returns its commit. `anyId` is the full id of any of its objects. */
  async download(name: string, anyId: string): Promise<string> {
    // Git fetches only between repos with the same hash function, whichever the user's default is.
    const format = anyId.length === 64 ? "sha256" : "sha1";
    git(this.scratch, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`], {
      env: REPO_VARIABLES,
    });
    const options = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"];
    const isCommit = WHOLE_COMMIT.test(name) || SHORT_COMMIT.test(name);
    const alone = this.ask("fetch", [...options, "--depth=1"], [name]).then(() => this.commitNamed("FETCH_HEAD"));
    // A server may refuse to send a commit by its id, and never takes a short id.
    const commit = await alone.catch(async (error: unknown) => {
      if (!isCommit) throw error;
      await this.ask("fetch", options, ["refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"]);
      return this.commitNamed(name);
    });
    if (!commit) throw noSuchRef(this.source, name);
    cacheCommit(this.scratch, { ...this.source, commit });
    return commit;
  }
}

function noSuchRef({ url }: GitSource, name: string): UserError {
  const missing = name === "HEAD" ? "default branch. Name one, as URL#BRANCH" : `branch, tag or commit "${name}"`;
  return new UserError(`${url} has no ${missing}.`, Exit.source);
}

function withRemote<Result>(
  source: GitSource,
  login: string,
  use: (remote: Remote) => Promise<Result>,
): Promise<Result> {
  checkSource(source);
  return withTempFolder((scratch) => use(new Remote(scratch, source, login)));
}

/** The full name of the branch or tag that a source names. A tag wins, as it does in git. */
function fullRef({ ref = "HEAD" }: GitSource, refs: Map<string, string>): string | undefined {
  return [ref, `refs/tags/${ref}`, `refs/heads/${ref}`].find((name) => refs.has(name));
}

async function pinTo(remote: Remote, source: GitSource, name: string, commit = name): Promise<GitPin> {
  const pin = { ...source, commit: commit.toLowerCase() };
  return readCache(pin) ? pin : { ...source, commit: await remote.download(name, commit) };
}

/** Finds the commit that a source names now, and sees to it that the cache has it. */
export function fetchSource(source: GitSource, login: string = source.url): Promise<GitPin> {
  const { ref = "HEAD" } = source;
  return withRemote(source, login, async (remote) => {
    if (WHOLE_COMMIT.test(ref)) return pinTo(remote, source, ref);
    const refs = await remote.refs();
    const name = fullRef(source, refs);
    if (name) return pinTo(remote, source, name, refs.get(name));
    if (!SHORT_COMMIT.test(ref)) throw noSuchRef(source, ref);
    return { ...source, commit: await remote.download(ref, [...refs.values()][0] ?? "") };
  });
}

/** The highest release among the tags that are spelt like this one, such as `v1.10.0` for `v1.9.2`, if it is higher. */
export function newerTag(current: string, tags: string[]): string | undefined {
  const [, prefix, version = "", preRelease] = /^(.*?)(\d+(?:\.\d+)*)(-[a-z].*)?$/i.exec(current) ?? [];
  if (prefix === undefined) return undefined;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const versions = tags.filter((tag) => tag.startsWith(prefix)).map((tag) => tag.slice(prefix.length));
  const highest = versions
    .filter((candidate) => /^\d+(?:\.\d+)*$/.test(candidate))
    .sort(compare)
    .at(-1);
  return highest && compare(highest, version) >= (preRelease ? 0 : 1) ? prefix + highest : undefined;
}

export interface Refreshed {
  pin: GitPin;
  newerTag?: string;
  /** The tag that the pack is pinned to names another commit by now. */
  tagMoved?: boolean;
}

function askForNews(pin: GitPin): Promise<Refreshed> {
  const { commit, ...source } = pin;
  const { ref = "HEAD" } = source;
  return withRemote(source, source.url, async (remote) => {
    if (commit.startsWith(ref.toLowerCase()) && ref.length >= 7) return { pin: await pinTo(remote, source, commit) };
    const refs = await remote.refs();
    const name = fullRef(source, refs);
    if (!name) throw noSuchRef(source, ref);
    if (!name.startsWith("refs/tags/")) return { pin: await pinTo(remote, source, name, refs.get(name)) };
    const tags = [...refs.keys()].flatMap((full) => /^refs\/tags\/(.*)/.exec(full)?.[1] ?? []);
    return {
      pin: await pinTo(remote, source, commit),
      newerTag: newerTag(ref, tags),
      tagMoved: refs.get(name) !== commit,
    };
  });
}

const refreshed = new Map<string, Promise<Refreshed>>();

/**
 * Follows a branch to its tip. A tag or a commit stays at the recorded commit. One `update` asks once, so it installs
 * what it has previewed, in however many projects.
 */
export function refreshPin(pin: GitPin): Promise<Refreshed> {
  const key = `${describeSource(pin)} ${pin.commit}`;
  refreshed.set(key, refreshed.get(key) ?? askForNews(pin));
  return refreshed.get(key) as Promise<Refreshed>;
}
