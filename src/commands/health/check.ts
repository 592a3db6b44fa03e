import type { ClientId } from "../../clients/index.ts";
import type { HealthFinding } from "../../clients/probe/probe.ts";

/** One thing that doctor looked at. */
export interface Check {
  name: string;
  client?: ClientId;
  /** What it saw, such as a version. */
  detail?: string;
  findings: HealthFinding[];
}

/** What it means that a check found nothing. A check that is not here says that in its detail. */
const MEANINGS: Record<string, string> = {
  git: "git works here",
  install: "every installed file is in place and up to date",
  ignored: "no ignore rule keeps an installed file from your teammates",
  guest: "git sees none of your guest files",
  "git-hooks": "git runs our hooks",
  binary: "the hooks can find domestique",
  proxy: "no proxy variable is wrong",
  program: "it starts, and is new enough",
  login: "a run would have a login, which was not tried on the API",
  endpoint: "a run would use the same endpoint and login as your sessions",
  sandbox: "a confined command could do its work, and could not read or change the canary files",
  policy: "the policy does not load twice, and hides none of your instructions",
  files: "no settings, prompt or instruction file is one that it would skip",
  names: "no agent, command or skill hides another of its name",
  budget: "the instruction files are short enough to be read whole",
  trust: "it trusts this project, and so loads its agents and hooks",
  pins: "it offers every model that a role is pinned to",
  hooks: "nothing switches the hooks off",
};

/** Such as `git works here (git version 2.50.1)`. */
export function describePassed({ name, detail }: Check): string {
  const meaning = MEANINGS[name];
  return meaning && detail ? `${meaning} (${detail})` : (meaning ?? detail ?? "");
}

export function failing(name: string, level: HealthFinding["level"], message: string, fix: string): Check {
  return { name, findings: [{ level, message, fix }] };
}
