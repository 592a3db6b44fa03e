// The gate by itself, on anyone's change. It calls no model, and changes nothing in the checkout.
import { join, relative } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { git, gitAsync } from "../../git/run.ts";
import { snapshotTree } from "../../git/snapshot.ts";
import { requireGitVersion } from "../../git/version.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { listed } from "../../platform/output.ts";
import { isOurOutput } from "../../platform/output-files.ts";
import type { RunSettings } from "../../project/config.ts";
import { isConfigPath, settingsSchema, withConfig } from "../../project/config.ts";
import { ownPaths } from "../../project/own-paths.ts";
import { isKind } from "../../project/path-kinds.ts";
import { projectCommands } from "../../project/stacks/commands.ts";
import { orElse } from "../../project/stacks/files.ts";
import { sandboxProblem } from "../../sandbox/sandbox.ts";
import { isTrackerPath } from "../../trackers/index.ts";
import type { Evidence, Finding } from "../gate/evidence.ts";
import { CONSENT, findingsThat } from "../gate/evidence.ts";
import { runGate } from "../gate/gate.ts";
import { salvageWork } from "../gate/salvage.ts";
import { commitsOn } from "../git/branch.ts";
import { changesBetween, emptyCommit, pathsIn } from "../git/commits.ts";
import { mergeBases } from "../git/merge.ts";
import { commitAt, readRefs, repositoryAt } from "../git/repo.ts";
import type { Work } from "../git/work.ts";
import { workOf } from "../git/work.ts";
import { removeLarge, shortHash } from "../workspace/files.ts";
import { CheckoutPool } from "../workspace/pool.ts";
import { openWorkspace } from "../workspace/start.ts";
import type { Workspace, WorkspaceOptions } from "../workspace/workspace.ts";
import { commandsIn } from "../workspace/workspace.ts";

export interface VerifyRequest {
  folder: string;
  base?: string;
  mutate?: boolean;
  signal: AbortSignal;
  onStep(step: string): void;
}

export interface Verification extends Evidence {
  /** What was compared, such as "the uncommitted change". Absent if there is no change. */
  subject?: string;
  /** The findings that a commit's trailer has consented to. */
  consented: Finding[];
  warnings: string[];
}

/** Where a pull request or the remote says that work is merged, or else a branch of a usual name. */
async function defaultBase(repo: Repository): Promise<string | undefined> {
  const { GITHUB_BASE_REF: target } = process.env;
  if (target) return `origin/${target}`;
  const remoteHead = (
    await gitAsync(repo.top, ["symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"], { allow: [1] })
  ).trim();
  for (const name of [remoteHead, "main", "master", "origin/main", "origin/master", "trunk"].filter(Boolean))
    if (await commitAt(repo, name)) return name;
  return undefined;
}

async function forkPoint(repo: Repository, head: string, base: string): Promise<string> {
  const tip = !base.startsWith("-") && ((await commitAt(repo, base)) || (await commitAt(repo, `origin/${base}`)));
  const [fork] = tip && head ? await mergeBases(repo, head, tip).catch(() => []) : [];
  if (fork) return fork;
  const cause = tip ? `${base} and HEAD share no history here` : `There is no branch or commit ${base}`;
  throw new UserError(
    `${cause}. Name another with --base, or fetch it. In CI, check out with \`fetch-depth: 0\`.`,
    Exit.usage,
  );
}

/** With no `--base`: the uncommitted change if there is one, and otherwise the branch. */
async function chooseWork(
  repo: Repository,
  given: string | undefined,
): Promise<{ work: Work; subject: string; head: string }> {
  const head = await commitAt(repo);
  const start = head || (await emptyCommit(repo));
  const isOurs = await ownPaths(repo.top, start);
  const tree = await snapshotTree(repo.top, {
    base: start,
    only: (path, kind) =>
      !(kind === "added" && (isKind("junk", path) || isOurOutput(join(repo.top, path)))) &&
      !isOurs(path) &&
      !isTrackerPath(path),
  });
  const uncommitted = await changesBetween(repo, start, tree);
  const base = given ?? (uncommitted.length > 0 && !process.env.GITHUB_BASE_REF ? undefined : await defaultBase(repo));
  const from = base === undefined ? start : await forkPoint(repo, head, base);
  const subject = base === undefined ? "the uncommitted change" : `the change since ${base}`;
  return { head, subject, work: await workOf(repo, from, await changesBetween(repo, from, tree)) };
}

/** Whether a commit's trailer consents to a finding: that of one with its file, or of an empty one. */
async function consentIn(repo: Repository, work: Work, head: string): Promise<(finding: Finding) => boolean> {
  const commits = (head ? await commitsOn(repo, "", head, work.base) : []).filter(({ body }) => CONSENT.test(body));
  const isOfWholeChange = ({ kind, file }: Finding): boolean =>
    // One commit may add the tests that keep the refactor in the next one honest.
    kind === "hollow-test" || !file || !work.paths.includes(file);
  return (finding) =>
    commits.some(
      ({ changes }) =>
        changes.length === 0 || isOfWholeChange(finding) || pathsIn(changes).includes(finding.file ?? ""),
    );
}

/** The gate takes its commands from the config as the change leaves it, so a branch could turn its own checks off. */
async function checksTurnedOff(options: WorkspaceOptions, work: Work): Promise<Finding[]> {
  const file = work.paths.find(isConfigPath);
  if (!file) return [];
  const { repo, folder } = options;
  const atBase = (path: string): string | undefined =>
    git(repo.top, ["cat-file", "blob", `${work.base}:${relative(repo.top, path)}`], { allow: [128] }) || undefined;
  const checksWith = async (settings: RunSettings): Promise<string[]> => {
    const { checks, lints } = await commandsIn({ ...options, settings }, work.base);
    return [...checks, ...lints].map(({ command }) => command);
  };
  // The change may be the one that mends the config.
  const before = await checksWith(orElse({}, () => withConfig(repo, folder, {}, atBase)));
  const now = await checksWith(options.settings);
  const gone = before.filter((command) => !now.includes(command)).map((command) => `\`${command}\``);
  return gone.length > 0
    ? [{ kind: "weakened-tests", file, summary: `it takes ${listed(gone)} out of the checks` }]
    : [];
}

/** `verify` has no flags for a run's settings, so advice names their keys, as `pass_env` for `--pass-env`. */
export function withKeysForFlags(text: string): string {
  return text
    .replace(/--[\w-]+ \((\w+ in \S+)\)/g, "$1")
    .replace(/--(\w+(?:-\w+)+)/g, (flag, name) => {
      const key = name.replaceAll("-", "_");
      return key in settingsSchema.shape ? key : flag;
    })
    .replace(", so nothing was spent", "");
}

export async function verifyChange({ folder, base, mutate, signal, onStep }: VerifyRequest): Promise<Verification> {
  const repo = repositoryAt(folder);
  requireGitVersion();
  const { work, subject, head } = await chooseWork(repo, base);
  if (work.paths.length === 0) return { commit: work.commit, findings: [], checks: [], consented: [], warnings: [] };
  const settings = withConfig(repo, folder, {} as RunSettings);
  const problem = settings.sandbox === "off" ? undefined : await sandboxProblem();
  const warnings = problem
    ? ["No sandbox can start here, so the checks run without one. Credentials are withheld from their environment."]
    : [];

  const pool = await CheckoutPool.open(repo, await readRefs(repo), salvageWork);
  try {
    const logs = join(pool.folder, "verify", shortHash(repo.gitDir));
    await removeLarge([logs]);
    const place = { id: "", attempt: 1, logPrefix: `${logs}/`, signal };
    const options = { repo, folder, settings, pool };
    onStep("the checks on the old code");
    const turnedOff = await checksTurnedOff(options, work);
    const { caches } = projectCommands(repo, folder, settings);
    const startAt = async (commit: string): Promise<Workspace> =>
      openWorkspace({
        ...options,
        commands: await commandsIn(options, commit, caches),
        commit,
        place: { ...place, logPrefix: `${logs}/start-` },
      });
    const testbed = await startAt(work.base).catch((error) => {
      if (!(error instanceof UserError) || signal.aborted) throw error;
      // The change may be the very one that mends the setup.
      warnings.push("The checks cannot run on the old code, so nothing is compared with it.");
      return startAt(work.commit).catch(() => Promise.reject(new UserError(withKeysForFlags(error.message))));
    });
    signal.throwIfAborted();
    const task = { scope: [], forbidden: [], allowEmpty: true, isByPerson: true };
    const evidence = await runGate({
      repo,
      folder,
      task,
      work,
      commit: work.commit,
      testbed,
      place,
      mutate: mutate ?? settings.mutate,
      onStep,
    });
    const findings = [...turnedOff, ...evidence.findings];
    const consented = findingsThat("consent", findings).filter(await consentIn(repo, work, head));
    const inLogs = (text: string): string => text.replace(/\bstart-[\w-]+\.log/, (name) => join(logs, name));
    return {
      ...evidence,
      findings,
      subject,
      consented,
      warnings: [...warnings, ...testbed.baseline.warnings.map(inLogs)],
    };
  } finally {
    pool.close();
  }
}
