// Which repository on GitHub a clone belongs to, and which of its remotes takes the user's branches.
import { join } from "node:path";
import { git } from "../../git/run.ts";
import { UserError } from "../../platform/errors.ts";
import { execSync } from "../../platform/exec.ts";
import { readIfExists } from "../../platform/files.ts";
import { ghConfigFolder } from "../../sandbox/forge-login.ts";
import { GitHubApi, ghVersion } from "./api.ts";

/** One address of a git remote. A remote with a push URL of its own has two. */
interface Remote {
  name: string;
  url: string;
  host: string;
  /** `OWNER/NAME` */
  repository: string;
  takesPushes: boolean;
}

export interface RepositoryNode {
  id: string;
  nameWithOwner: string;
  /** Null for an app's token, such as the one in GitHub Actions. */
  viewerPermission: string | null;
}
export const REPOSITORY_FIELDS = "id nameWithOwner viewerPermission";

interface FullRepository extends RepositoryNode {
  hasIssuesEnabled: boolean;
  defaultBranchRef: { name: string } | null;
  parent?: FullRepository | null;
}

/** A clone's view of GitHub. */
export interface GitHubClone {
  api: GitHubApi;
  /** It has the issues and pull requests. */
  base: RepositoryNode;
  defaultBranch: string;
  /** Fails if the user may push nowhere. */
  pushTarget(): { remote: string; repository: RepositoryNode };
  /** The name of a remote that leads to `OWNER/NAME` and nowhere else, or a URL like those of the other remotes. */
  remoteFor(repository: string): string;
}

/** `https://HOST/OWNER/NAME`, `ssh://git@HOST:22/OWNER/NAME` or `git@HOST:OWNER/NAME.git` */
const REMOTE_URL = /^(?:([\w+]+):\/\/)?(?:[^/]*@)?(\w[\w.-]*)(?::\d+\/|:\/?|\/)([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/;

export function mayWrite({ viewerPermission }: RepositoryNode): boolean {
  return ["ADMIN", "MAINTAIN", "WRITE"].includes(viewerPermission ?? "");
}

const isSame = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** Only a host that gh is set up for, since gh would send its token to any that we name. */
function gitHubHost(name: string): string | undefined {
  const host = name.toLowerCase().replace(/^(?:ssh|www)\.(?=github\.com$)/, "");
  const loggedIn = readIfExists(join(ghConfigFolder(), "hosts.yml"))?.match(/^[\w.-]+(?=:)/gm) ?? [];
  const known = ["github.com", process.env.GH_HOST ?? "", ...loggedIn];
  return host.endsWith(".ghe.com") || known.some((it) => isSame(it, host)) ? host : undefined;
}

/** People with two accounts give github.com another name in their ssh config. */
function behindSshAlias(alias: string): string {
  return /^hostname (.*)/m.exec(execSync("ssh", ["-G", alias], { timeoutMs: 10_000 }).stdout)?.[1] ?? alias;
}

function addressOf(url: string): Pick<Remote, "url" | "host" | "repository"> | undefined {
  const [, scheme = "ssh", name, repository] = REMOTE_URL.exec(url) ?? [];
  if (!name || !repository || !url.includes(":")) return undefined;
  const host = gitHubHost(name) ?? (scheme.includes("ssh") ? gitHubHost(behindSshAlias(name)) : undefined);
  return host ? { url, host, repository } : undefined;
}

/** The remotes on GitHub with the user's own first, and the repository that `gh repo set-default` chose. */
function remotesOf(folder: string): { remotes: Remote[]; chosen?: string } {
  const listing = git(folder, ["config", "--get-regexp", "^remote\\."], { allow: [1] });
  const settings = new Map([...listing.matchAll(/^remote\.(\S+) (.*)/gm)].map(([, key, value]) => [key, value]));
  // A URL may be short for another, through `url.BASE.insteadOf`.
  const read = (url: string | undefined): ReturnType<typeof addressOf> =>
    url ? (addressOf(url) ?? addressOf(git(folder, ["ls-remote", "--get-url", "--", url]).trim())) : undefined;
  const names = git(folder, ["remote"]).split("\n");
  const remotes = [...new Set([settings.get("pushdefault") ?? "origin", "origin", ...names])].flatMap((name) => {
    const pushUrl = settings.get(`${name}.pushurl`);
    const [pushed, fetched] = [read(pushUrl), read(settings.get(`${name}.url`))];
    return [
      ...(pushed ? [{ ...pushed, name, takesPushes: true }] : []),
      ...(fetched ? [{ ...fetched, name, takesPushes: !pushUrl }] : []),
    ];
  });
  const marked = remotes.findLast(({ name }) => settings.has(`${name}.gh-resolved`));
  const choice = marked && settings.get(`${marked.name}.gh-resolved`);
  return {
    remotes: remotes.filter(({ host }) => host === (marked ?? remotes[0])?.host),
    chosen: choice === "base" ? marked?.repository : choice?.split("/").slice(-2).join("/"),
  };
}

/** `fields` of the repository `OWNER/NAME`, where `$number` and `$text` stand for the given values. Null if it is gone. */
export async function queryRepository<Data>(
  api: GitHubApi,
  repository: string,
  fields: string,
  values: { number?: number; text?: string } = {},
): Promise<Data | null> {
  const [owner, name] = repository.split("/");
  const declared = Object.keys(values).map((key) => `$${key}: ${key === "number" ? "Int" : "String"}!`);
  const query = `query($owner: String!, $name: String! ${declared.join(" ")}) { repository(owner: $owner, name: $name) { ${fields} } }`;
  return (await api.query<{ repository: Data | null }>(query, { owner, name, ...values })).repository;
}

export async function openClone(folder: string): Promise<GitHubClone> {
  const { remotes, chosen } = remotesOf(folder);
  const [first] = remotes;
  if (!first) {
    throw new UserError(
      "No remote of this repository is on GitHub. Add one with `git remote add origin URL`, or log in to your own server with `gh auth login --hostname HOST`.",
    );
  }
  const api = new GitHubApi(folder, first.host, await ghVersion(folder));
  const fields = `${REPOSITORY_FIELDS} hasIssuesEnabled defaultBranchRef { name }`;
  const lookUp = (repository: string): Promise<FullRepository | null> =>
    queryRepository(api, repository, `${fields} parent { ${fields} }`);
  // A renamed repository answers to its old name too, so only GitHub can say which one a remote leads to.
  const found = await Promise.all(remotes.map(async (remote) => ({ remote, node: await lookUp(remote.repository) })));
  const remoteOf = (repository: string): Remote | undefined =>
    found.find(({ node }) => node && isSame(node.nameWithOwner, repository))?.remote;

  const own = chosen ? await lookUp(chosen) : found[0]?.node;
  if (!own) {
    throw new UserError(
      `${first.host} has no repository ${chosen ?? first.repository} that gh's login can see. Check \`git remote -v\` and \`gh auth status\`.`,
    );
  }
  // A fork with issues of its own, and no remote for its parent, is a project by itself.
  const upstream = !chosen && own.parent && (remoteOf(own.parent.nameWithOwner) || !own.hasIssuesEnabled);
  const base = (upstream && own.parent) || own;
  if (!base.defaultBranchRef) throw new UserError(`${base.nameWithOwner} has no branch yet. Push one first.`);

  const target = found.find(({ remote, node }) => {
    const isBaseOrFork = node?.id === base.id || node?.parent?.id === base.id;
    return remote.takesPushes && node && isBaseOrFork && (node.viewerPermission === null || mayWrite(node));
  });
  return {
    api,
    base,
    defaultBranch: base.defaultBranchRef.name,
    pushTarget() {
      if (target?.node) return { remote: target.remote.name, repository: target.node };
      throw new UserError(
        `You may not push to ${base.nameWithOwner}, and no remote is a fork of it that is yours. Run \`gh repo fork --remote\`.`,
      );
    },
    remoteFor(repository) {
      // A login in the URL is left out, since this one may be shown or kept.
      const like = first.url.replace(/^(https?:\/\/)[^/]*@/, "$1");
      const remote = remoteOf(repository);
      const hasOneAddress = remotes.every((it) => it.name !== remote?.name || isSame(it.repository, remote.repository));
      return remote && hasOneAddress ? remote.name : like.replace(/[\w-]+\/[\w.-]+\/?$/, `${repository}.git`);
    },
  };
}

/** Issues and pull requests share one series of numbers, so people take one for the other. */
export async function numbered<Node>(
  { api, base }: GitHubClone,
  type: "Issue" | "PullRequest",
  number: number,
  fields: string,
): Promise<Node> {
  type Found = { item: (Node & { __typename: string }) | null };
  const query = `item: issueOrPullRequest(number: $number) { __typename ... on ${type} { ${fields} } }`;
  const item = (await queryRepository<Found>(api, base.nameWithOwner, query, { number }))?.item;
  if (item?.__typename === type) return item;
  const [wanted, other] = type === "Issue" ? ["issue", "a pull request"] : ["pull request", "an issue"];
  const hint = item ? `: that is ${other}.` : ". For another repository, run `gh repo set-default`.";
  throw new UserError(`${base.nameWithOwner} has no ${wanted} #${number}${hint}`);
}
