// How a pack in git is typed: `[NAME=]URL[#REF[:FOLDER]]`.
import { Exit, UserError } from "../../platform/errors.ts";
import { isPlainPath } from "../files.ts";
import type { GitSource } from "../ref.ts";

const GITHUB_SHORTHAND = /^github:(\w[\w.-]*\/[\w.-]+?)(?:\.git)?(?:\/(.*))?$/i;
/** The address of a folder, as copied from a browser. */
const GITHUB_PAGE = /^(https:\/\/github\.com\/[^/]+\/[^/]+)\/tree\/([^/]+)(?:\/(.*))?$/i;
const WITH_SCHEME = /^(?:git\+)?(?:(?:https?|ssh|git):\/\/[\w[][^\s?]*|file:\/\/\/.+)$/i;
const SCP_LIKE = /^\w[\w.-]*@\w[\w.-]*:[^\s?]+$/;
const REF = /^(?!.*\.\.)[\w@][^\s~^:?*[\\\p{Cc}]*$/u;

export interface TypedSource {
  source: GitSource;
  /** The name that the user gave the pack. */
  name?: string;
  /** The URL with the credential that was typed in it. It serves this one fetch. */
  login: string;
}

/** An ssh user name is no secret, but the user name in an https URL is often a token. */
export function withoutCredentials(text: string): string {
  return text.replace(/(https?:\/\/)[^\s/]*@/gi, "$1").replace(/(:\/\/[^\s/:@]*):[^\s/]*@/g, "$1@");
}

/** What git is given for a stored URL. Undefined if it is not a URL that we fetch from. */
export function remoteOf(url: string): string | undefined {
  const repo = GITHUB_SHORTHAND.exec(url)?.[1];
  if (repo) return `https://github.com/${repo}.git`;
  return WITH_SCHEME.test(url) || SCP_LIKE.test(url) ? url.replace(/^git\+/i, "") : undefined;
}

export function checkSource({ url, ref, folder }: GitSource): void {
  const refuse = (message: string): UserError => new UserError(message, Exit.usage);
  if (!remoteOf(url)) {
    throw refuse(
      `${withoutCredentials(url).replace(/\?.*/s, "?…")} is not a git URL. Write https://…, git@HOST:…, git+file:///… or github:OWNER/REPO.`,
    );
  }
  if (ref !== undefined && !REF.test(ref)) throw refuse(`"${ref}" is not the name of a branch, tag or commit.`);
  if (folder !== undefined && !isPlainPath(folder)) throw refuse(`"${folder}" is not a folder within the repo.`);
}

export function parseSource(typed: string): TypedSource {
  const [, name, address = "", typedRef, typedFolder] =
    /^(?:([\w-]+)=)?([^#]*)(?:#([^:]*)(?::(.*))?)?$/s.exec(typed) ?? [];
  const [, repo, repoFolder] = GITHUB_SHORTHAND.exec(address) ?? [];
  const [, page, pageRef, pageFolder] = GITHUB_PAGE.exec(address) ?? [];
  const login = repo ? `github:${repo}` : (page ?? address).replace(/\/+$/, "");
  const folder = (typedFolder ?? repoFolder ?? pageFolder)?.replace(/^\.?\/+|^\.$|\/+$/g, "") || undefined;
  const source = { url: withoutCredentials(login), ref: typedRef || pageRef, folder };
  checkSource(source);
  return { source, name: name?.toLowerCase(), login };
}

/** The same for every way to spell one repo, such as `github:a/b` and `git@github.com:a/b.git`. */
export function repoIdentity(url: string): string {
  return (remoteOf(url) ?? url)
    .replace(/^(?:\w+:\/\/)?(?:[^/@]*@)?/, "")
    .replace(":", "/")
    .replace(/(?:\/?\.git)?\/*$/, "");
}

export function isSamePlace(a: GitSource, b: GitSource): boolean {
  return repoIdentity(a.url) === repoIdentity(b.url) && a.folder === b.folder;
}
