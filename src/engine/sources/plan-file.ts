// A plan that is a file. The user may edit it at any time, and its ticks follow the log.
import { readFileSync, statSync } from "node:fs";
import { relative } from "node:path";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import type { Bytes } from "../../text/bytes.ts";
import { decode, encode, isUtf8 } from "../../text/bytes.ts";
import type { PlanFile, PlanState, TrackedPlan } from "../../trackers/tracker.ts";
import type { Change } from "../git/commits.ts";
import { fileAt, storeBlob } from "../git/commits.ts";
import type { RunLog } from "../records/log.ts";
import { knownTasks } from "../records/state.ts";
import type { Plan, Task } from "../task/task.ts";
import { hasWording, matchTasks } from "../task/task.ts";
import { replaceFile } from "../workspace/files.ts";
import type { CommittedTicks, TaskSource } from "./source.ts";
import { taskOfTracked } from "./source.ts";

export type FilePlan = TrackedPlan & { file: PlanFile };

export class PlanFileSource implements TaskSource {
  readonly ticks: CommittedTicks;
  private last?: { bytes: Bytes | undefined; plan: Plan };

  /** `isOnBranch` means that the user's file is a checkout of the branch, as in a session. */
  constructor(
    private readonly log: RunLog,
    private readonly tracked: FilePlan,
    private readonly branch: { tip: string },
    private readonly isOnBranch = false,
  ) {
    const path = relative(log.folder.repo.top, tracked.file.path);
    this.ticks = { path, add: (commit, keys) => this.tickInCommit(commit, keys) };
  }

  async read(): Promise<Plan> {
    const bytes = readIfExists(this.tracked.file.path, "latin1");
    if (!this.last || this.last.bytes !== bytes) this.last = { bytes, plan: this.planOf(await this.tracked.read()) };
    return this.last.plan;
  }

  private planOf({ title, context, acceptance, tasks }: PlanState): Plan {
    return { title, goal: context, acceptance, tasks: tasks.map((task) => taskOfTracked(task, this.log.state)) };
  }

  private async versionAt(commit: string): ReturnType<typeof fileAt> {
    const { path } = this.ticks;
    return commit && !path.startsWith("../") ? fileAt(this.log.folder.repo, commit, path) : undefined;
  }

  /** Ticks the tasks in any version of the plan. One that is worded otherwise there is not what was built. */
  private ticked(text: string, keys: string[]): string {
    const { file } = this.tracked;
    let tasks: Task[];
    try {
      tasks = this.planOf(file.parse(text)).tasks;
    } catch (error) {
      if (error instanceof UserError) return text;
      throw error;
    }
    const wanted = new Set(keys);
    const built = [...matchTasks(knownTasks(this.log.state), tasks)].filter(
      ([task, key]) => wanted.has(key) && !task.isTicked && hasWording(task, this.log.life(key).label.hash),
    );
    return built.reduce((result, [{ id }]) => file.tick(result, id), text);
  }

  private async tickInCommit(commit: string, keys: string[]): Promise<Change[]> {
    const version = await this.versionAt(commit);
    const text = version && encode(this.ticked(decode(version.text), keys));
    if (!version || text === undefined || text === version.text) return [];
    return [{ path: version.path, mode: version.mode, oid: await storeBlob(this.log.folder.repo, text) }];
  }

  /** A plan that the branch has is ticked there, so the user's checkout stays as it is. */
  private async tickInPlace(keys: string[]): Promise<undefined> {
    const landed = keys.filter((key) => this.log.life(key).phase === "landed" && !this.log.life(key).label.isTicked);
    if (landed.length === 0 || (!this.isOnBranch && (await this.versionAt(this.branch.tip)))) return;
    const { path } = this.tracked.file;
    try {
      const bytes = readFileSync(path, "latin1");
      const text = isUtf8(bytes) ? this.ticked(decode(bytes), landed) : decode(bytes);
      if (text !== decode(bytes)) replaceFile(path, text, statSync(path).mode);
    } catch (error) {
      this.log.warn(`${path} is not ticked: ${errorMessage(error)}`);
    }
  }

  /** A kill may have come between a commit and its tick. */
  begin(): Promise<undefined> {
    return this.tickInPlace(this.log.state.keys);
  }

  settle(key: string): Promise<undefined> {
    return this.tickInPlace([key]);
  }
}
