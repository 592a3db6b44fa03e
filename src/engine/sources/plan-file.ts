// A plan that is a file. The user may edit it at any time, and its ticks follow the log.
import { readFileSync, statSync } from "node:fs";
import { relative } from "node:path";
import { gitAsync } from "../../git/run.ts";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import type { Bytes } from "../../text/bytes.ts";
import { decode, encode, isUtf8 } from "../../text/bytes.ts";
import type { FilePlan, PlanState } from "../../trackers/tracker.ts";
import type { BranchCommit } from "../git/branch.ts";
import type { Change } from "../git/commits.ts";
import { fileAt, readBlobs, storeBlob } from "../git/commits.ts";
import { checkedOutBranch, commitAt } from "../git/repo.ts";
import type { RunLog } from "../records/log.ts";
import { knownTasks } from "../records/state.ts";
import type { Plan, Task } from "../task/task.ts";
import { hasWording, matchTasks, namesByWording } from "../task/task.ts";
import { replaceFile } from "../workspace/files.ts";
import type { CommittedTicks, TaskSource } from "./source.ts";
import { taskOfTracked } from "./source.ts";

export class PlanFileSource implements TaskSource {
  readonly ticks: CommittedTicks;
  private last?: { bytes: Bytes | undefined; plan: Plan };
  /** Git would refuse to merge a branch that ticks a file with uncommitted edits, so such a file is ticked in place. */
  private isEdited = false;

  /** `isOnBranch` means that the user's file is a checkout of the branch, as in a session. */
  constructor(
    private readonly log: RunLog,
    private readonly tracked: FilePlan,
    private readonly branch: { tip: string },
    private readonly isOnBranch = false,
  ) {
    this.ticks = {
      path: relative(log.folder.repo.top, tracked.file.path),
      add: (commit, keys) => this.tickInCommit(commit, keys),
      strip: (commit, changes) => this.stripTicks(commit, changes),
      madeBy: (commits) => this.ticksMadeBy(commits),
    };
  }

  async read(): Promise<Plan> {
    const bytes = readIfExists(this.tracked.file.path, "latin1");
    if (!this.last || this.last.bytes !== bytes)
      this.last = { bytes, plan: this.planOf(await this.readUsersVersion()) };
    return this.last.plan;
  }

  /** A user who switches branches during a run has not edited the plan, so it is then read from the base. */
  private async readUsersVersion(): Promise<PlanState> {
    const { repo } = this.log.folder;
    const { baseRef } = this.log.state.invocation ?? {};
    if (this.isOnBranch || this.ticks.path.startsWith("../")) return this.tracked.read();
    this.isEdited = await this.hasUncommittedEdits();
    const isAway = baseRef && !this.isEdited && baseRef !== `refs/heads/${await checkedOutBranch(repo)}`;
    const onBase = isAway && (await this.versionAt(await commitAt(repo, baseRef)));
    return onBase ? this.tracked.file.parse(decode(onBase.text)) : this.tracked.read();
  }

  private async hasUncommittedEdits(): Promise<boolean> {
    const args = ["--literal-pathspecs", "status", "--porcelain", "-uall", "--", this.ticks.path];
    return (await gitAsync(this.log.folder.repo.top, args)) !== "";
  }

  private planOf({ title, context, acceptance, tasks, passedOver }: PlanState): Plan {
    return {
      title,
      goal: context,
      acceptance,
      passedOver,
      tasks: tasks.map((task) => taskOfTracked(task, this.log.state)),
    };
  }

  private async versionAt(commit: string): ReturnType<typeof fileAt> {
    const { path } = this.ticks;
    return commit && !path.startsWith("../") ? fileAt(this.log.folder.repo, commit, path) : undefined;
  }

  /** None, if that version cannot be read as a plan. */
  private tasksIn(text: string): Task[] {
    try {
      return this.planOf(this.tracked.file.parse(text)).tasks;
    } catch (error) {
      if (error instanceof UserError) return [];
      throw error;
    }
  }

  private async ticksMadeBy(commits: BranchCommit[]): Promise<Set<string>> {
    const edits = commits.flatMap(({ changes }) => changes.filter(({ path }) => decode(path) === this.ticks.path));
    const versions = edits.flatMap(({ before, oid }) => [before, oid]).filter((oid) => /[^0]/.test(oid));
    const blobs = await readBlobs(this.log.folder.repo, versions);
    const tickedIn = (oid: string): Set<string> => {
      const names = namesByWording(this.tasksIn(decode(blobs.get(oid) ?? "")));
      return new Set([...names].flatMap(([task, name]) => (task.isTicked ? name : [])));
    };
    const made = new Set<string>();
    for (const edit of edits) {
      const [before, after] = [tickedIn(edit.before), tickedIn(edit.oid)];
      for (const name of before) if (!after.has(name)) made.delete(name);
      for (const name of after) if (!before.has(name)) made.add(name);
    }
    return made;
  }

  /**
   * Any version of the plan, with the tasks of `keys` ticked, and our ticks for work that no longer counts taken back.
   * A task that is worded otherwise in that version is not what was built.
   */
  private ticked(text: string, keys: string[]): string {
    const { file } = this.tracked;
    const wanted = new Set(keys);
    const ticks = new Map<string, boolean>();
    for (const [task, key] of matchTasks(knownTasks(this.log.state), this.tasksIn(text))) {
      const { label, hasStaleTick } = this.log.life(key);
      if (hasWording(task, label.hash) && (wanted.has(key) ? !task.isTicked : hasStaleTick))
        ticks.set(task.id, wanted.has(key));
    }
    return ticks.size > 0 ? file.setTicks(text, ticks) : text;
  }

  private async tickInCommit(commit: string, keys: string[]): Promise<Change[]> {
    const version = this.isEdited ? undefined : await this.versionAt(commit);
    const text = version && encode(this.ticked(decode(version.text), keys));
    if (!version || text === undefined || text === version.text) return [];
    return [{ path: version.path, mode: version.mode, oid: await storeBlob(this.log.folder.repo, text) }];
  }

  private async stripTicks(commit: string, changes: Change[]): Promise<Change[]> {
    const { repo } = this.log.folder;
    const change = changes.find(({ path, mode }) => decode(path) === this.ticks.path && mode.startsWith("100"));
    const before = change && (await this.versionAt(commit));
    if (!before) return changes;
    const after = (await readBlobs(repo, [change.oid])).get(change.oid) ?? "";
    const oid = await storeBlob(repo, encode(this.tracked.file.withTicksOf(decode(after), decode(before.text))));
    const isUnchanged = oid === before.oid && change.mode === before.mode;
    return changes.flatMap((it) => (it !== change ? it : isUnchanged ? [] : { ...it, oid }));
  }

  /** Brings the boxes in the user's file up to the log, unless the branch's own copy is the one that is ticked. */
  private async tickInPlace(): Promise<undefined> {
    const { log } = this;
    const landed = log.state.keys.filter((key) => log.life(key).phase === "landed" && !log.life(key).label.isTicked);
    if (landed.length === 0 && !log.state.keys.some((key) => log.life(key).hasStaleTick)) return;
    if (!this.isOnBranch && !this.isEdited && (await this.versionAt(this.branch.tip))) return;
    const { path } = this.tracked.file;
    try {
      const bytes = readFileSync(path, "latin1");
      const text = isUtf8(bytes) ? this.ticked(decode(bytes), landed) : decode(bytes);
      if (text !== decode(bytes)) replaceFile(path, text, statSync(path).mode);
    } catch (error) {
      log.warn(`${path} is not ticked: ${errorMessage(error)}`);
    }
  }

  /** A kill may have come between a commit and its tick. */
  begin(): Promise<undefined> {
    return this.tickInPlace();
  }

  settle(): Promise<undefined> {
    return this.tickInPlace();
  }

  async end(): Promise<string[]> {
    await this.tickInPlace();
    return [];
  }
}
