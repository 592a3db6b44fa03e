// Requests to GitHub. Each goes through `gh api`, so the token stays with gh, and none is ever repeated here.
import { Exit, fixableError, UserError } from "../../platform/errors.ts";
import { type ExecResult, exec, failureText } from "../../platform/exec.ts";
import { isNewer } from "../../platform/version.ts";

/** The oldest that this was tried with. Debian 12 has it. */
const MIN_GH = "2.23.0";
/** From this one on, gh prints a log that has colours only if it is asked to. */
const GH_WITH_ESCAPE_FLAG = "2.97.0";
const GH_EXIT_LOGGED_OUT = 4;
const TIMEOUT_MS = 120_000;
/** GitHub asks for a minute where it names no time. */
const RATE_LIMIT_WAIT_MS = 60_000;
const OUTAGE_WAIT_MS = 15_000;

/** The user's settings for a terminal would put colours, a pager or a trace into what we read. */
const PLAIN_OUTPUT = {
  GH_FORCE_TTY: undefined,
  CLICOLOR_FORCE: undefined,
  GH_DEBUG: undefined,
  DEBUG: undefined,
  GH_NO_UPDATE_NOTIFIER: "1",
  GH_PROMPT_DISABLED: "1",
};

/** A rate limit or an outage. A write may have gone through all the same, so each looks first when it is made again. */
export class ForgeUnavailable extends UserError {
  constructor(
    message: string,
    readonly reason: "rate limit" | "outage",
    /** In milliseconds since 1970. */
    readonly retryAt: number,
  ) {
    super(message, Exit.paused);
  }
}

interface Response {
  status: number;
  header(name: string): string | undefined;
  body: string;
  /** From GitHub. GraphQL sends its errors with status 200. */
  errors: { type?: string; message: string }[];
}

/** A list that GitHub sends in pages, as the field `name` of a node of type `on`. */
export interface PagedField<Name extends string, Item> {
  on: string;
  name: Name;
  filter?: string;
  fields: string;
  /** Lists that hold lists take smaller pages, since GitHub gives a request ten seconds. */
  size?: number;
  /** Only carries the type. */
  item?: Item;
}

export interface Connection<Item> {
  nodes: (Item | null)[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

/** The part of a query that asks for a page. The node that it is in needs `id`, for the pages that follow. */
export function page({ name, filter = "", fields, size = 100 }: PagedField<string, unknown>, after = ""): string {
  return `${name}(first: ${size} ${filter} ${after}) { nodes { ${fields} } pageInfo { hasNextPage endCursor } }`;
}

function jsonOf<Value>(text: string): Value | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function responseOf(printed: string): Response | undefined {
  const [whole, status, headers = ""] = /^HTTP\/\S+ (\d+).*?\n(.*?)^\r\n/ms.exec(printed) ?? [];
  if (!whole) return undefined;
  const body = printed.slice(whole.length);
  const { errors, message } = jsonOf<{ errors?: Response["errors"]; message?: string }>(body) ?? {};
  const header = (name: string): string | undefined => new RegExp(`^${name}: (.*)`, "im").exec(headers)?.[1];
  return { status: Number(status), header, body, errors: message ? [{ message }] : (errors ?? []) };
}

function describeErrors({ errors, status }: Response): string {
  return [...new Set(errors.map(({ message }) => message))].join(" ") || `HTTP ${status}`;
}

/** When to try again, if the response is a rate limit or an outage. */
function unavailability(response: Response): ForgeUnavailable | undefined {
  const { status, header } = response;
  const said = describeErrors(response);
  const after = (otherwiseMs: number): number => Date.now() + (Number(header("retry-after")) * 1000 || otherwiseMs);
  if (status === 429 || /rate limit|submitted too quickly/i.test(said)) {
    const isSpent = header("x-ratelimit-remaining") === "0";
    const untilReset = Math.max(1000, Number(header("x-ratelimit-reset")) * 1000 - Date.now());
    const retryAt = after((isSpent && untilReset) || RATE_LIMIT_WAIT_MS);
    return new ForgeUnavailable("GitHub's rate limit is reached. Try again later.", "rate limit", retryAt);
  }
  if (status < 500 && !/something went wrong/i.test(said)) return undefined;
  return new ForgeUnavailable(`GitHub is failing (${said}). Try again later.`, "outage", after(OUTAGE_WAIT_MS));
}

const NETWORK_FAILURE = /error connecting|dial |connection (?:reset|refused)|timeout|timed out|EOF|stream error|GOAWAY/;

/** The version of the gh on PATH, if it will do. */
export async function ghVersion(folder: string): Promise<string> {
  const result = await exec("gh", ["--version"], { cwd: folder, env: PLAIN_OUTPUT, timeoutMs: TIMEOUT_MS });
  const install = "from https://cli.github.com";
  if (result.exitCode !== 0) {
    const cause = `GitHub is reached through gh, which did not run: ${failureText(result)}`;
    throw new UserError(`${cause}. Install it ${install}, then run \`gh auth login\`.`);
  }
  // A build from source calls itself DEV.
  const version = /^gh version (\d+\.\d+\.\d+)/.exec(result.stdout)?.[1] ?? GH_WITH_ESCAPE_FLAG;
  if (!isNewer(MIN_GH, version)) return version;
  throw new UserError(`gh ${version} is too old: domestique needs gh ${MIN_GH} or later. Upgrade it ${install}.`);
}

export class GitHubApi {
  /** GitHub may ban those who go on asking, so one rate limit holds for all callers. */
  private rateLimit?: ForgeUnavailable;

  constructor(
    private readonly folder: string,
    private readonly host: string,
    private readonly version: string,
  ) {}

  /** A query's data, in which whatever does not exist is null. */
  query<Data>(query: string, variables: object): Promise<Data> {
    return this.graphql(query, variables, ({ type }) => type === "NOT_FOUND");
  }

  /** Runs the mutation `name`, and returns the `fields` of its result. */
  async mutate<Result>(name: string, input: object, fields = "clientMutationId"): Promise<Result> {
    const inputType = `${name[0]?.toUpperCase()}${name.slice(1)}Input`;
    const mutation = `mutation($input: ${inputType}!) { result: ${name}(input: $input) { ${fields} } }`;
    return (await this.graphql<{ result: Result }>(mutation, { input }, () => false)).result;
  }

  /** All of a list, given the node that holds its first page. */
  async all<Name extends string, Item>(
    list: PagedField<Name, Item>,
    node: { id: string } & Record<NoInfer<Name>, Connection<NoInfer<Item>> | null>,
  ): Promise<Item[]> {
    const query = `query($id: ID!, $after: String) { node(id: $id) { ... on ${list.on} { ${page(list, "after: $after")} } } }`;
    const items: Item[] = [];
    let current: Connection<Item> | null | undefined = node[list.name];
    while (current) {
      items.push(...current.nodes.filter((item) => item !== null));
      if (!current.pageInfo.hasNextPage) break;
      const variables: object = { id: node.id, after: current.pageInfo.endCursor };
      current = (await this.query<{ node: Record<Name, Connection<Item>> | null }>(query, variables)).node?.[list.name];
    }
    return items;
  }

  /** A file from the REST API. Undefined if there is none, or it has expired. */
  async download(path: string): Promise<string | undefined> {
    const flags = isNewer(GH_WITH_ESCAPE_FLAG, this.version) ? [] : ["--allow-escape-sequences"];
    const response = await this.request([path, ...flags]);
    if (response.status === 404 || response.status === 410) return undefined;
    if (response.status !== 200) throw this.refusal(response);
    return response.body;
  }

  private async graphql<Data>(
    query: string,
    variables: object,
    isHarmless: (error: Response["errors"][number]) => boolean,
  ): Promise<Data> {
    const response = await this.request(["graphql", "--input", "-"], JSON.stringify({ query, variables }));
    const data = jsonOf<{ data?: Data }>(response.body)?.data;
    if (!data || !response.errors.every(isHarmless)) throw this.refusal(response);
    return data;
  }

  private async request(args: string[], input?: string): Promise<Response> {
    if (this.rateLimit && this.rateLimit.retryAt > Date.now()) throw this.rateLimit;
    const options = { cwd: this.folder, env: PLAIN_OUTPUT, input, timeoutMs: TIMEOUT_MS };
    const result = await exec("gh", ["api", "--include", "--hostname", this.host, ...args], options);
    const response = responseOf(result.stdout);
    const isCutShort = result.exitCode !== 0 && response?.status === 200 && response.errors.length === 0;
    if (!response || isCutShort) throw this.noResponse(result);
    const unavailable = unavailability(response);
    if (unavailable?.reason === "rate limit") this.rateLimit = unavailable;
    if (unavailable) throw unavailable;
    return response;
  }

  private loggedOut(cause: string): UserError {
    return fixableError(cause, `gh auth login --hostname ${this.host}`);
  }

  private noResponse(result: ExecResult): UserError {
    if (result.exitCode === GH_EXIT_LOGGED_OUT) return this.loggedOut(`gh is not logged in to ${this.host}.`);
    const said = failureText({ ...result, stdout: "" });
    if (result.failure !== "timeout" && !NETWORK_FAILURE.test(said)) return new UserError(`gh failed: ${said}`);
    return new ForgeUnavailable(`gh could not reach ${this.host}: ${said}`, "outage", Date.now() + OUTAGE_WAIT_MS);
  }

  private refusal(response: Response): UserError {
    const said = describeErrors(response);
    if (response.status === 401) {
      return this.loggedOut(
        `${this.host} refused gh's login (${said}). GH_TOKEN or GITHUB_TOKEN wins over it, if set.`,
      );
    }
    const hint = /not accessible by/.test(said)
      ? " The token needs to read checks, statuses, actions and issues, and to write contents and pull requests."
      : "";
    return new UserError(`GitHub refused a request: ${said.replace(/\.?$/, ".")}${hint}`);
  }
}
