// A run's folder in git's directory, and the append-only log in it that is its whole record.
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { Exit, ignoring, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import type { LockAttempt } from "../../platform/lock.ts";
import { lockHolder, tryLock } from "../../platform/lock.ts";
import { listed } from "../../platform/output.ts";
import { parseJson } from "../../text/json.ts";
import type { Life } from "../task/life.ts";
import { replaceFile, shortHash } from "../workspace/files.ts";
import { runsFolder } from "./names.ts";
import type { ConvertedRun } from "./old-runs.ts";
import { convertOldRun } from "./old-runs.ts";
import type { RunEvent, RunState } from "./state.ts";
import { applyEvent, emptyState, recordOf } from "./state.ts";

const LOG_FILE = "events.jsonl";
/** Names the format. It is written once the log has begun, so a log that is missing then is damage. */
const FORMAT_FILE = "run.json";
const FORMAT = 3;

export interface LoggedEvent {
  event: RunEvent;
  time: number;
}

/** The sum covers the line's number too, so a line that is lost, doubled or altered shows. */
function sumOf(number: number, entry: string): string {
  return shortHash(`${number} ${entry}`).slice(0, 8);
}

function lineOf(number: number, { event, time }: LoggedEvent): string {
  const entry = JSON.stringify({ time, ...event }).slice(1);
  return `{"sum":"${sumOf(number, entry)}",${entry}\n`;
}

/** Where a run keeps its log, its briefs and its agents' output. */
export class RunFolder {
  readonly path: string;
  /** Refs below this hold work that has not landed. */
  readonly keptRefs: string;
  private readonly lockPath: string;

  constructor(
    readonly repo: Repository,
    readonly name: string,
  ) {
    this.path = join(runsFolder(repo), name);
    this.keptRefs = `refs/domestique/${name}`;
    this.lockPath = join(runsFolder(repo), `.${name}.lock`);
  }

  file(name: string): string {
    return join(this.path, name);
  }

  tryLock(): LockAttempt {
    return tryLock(this.lockPath);
  }

  /** Returns what releases the lock. */
  lock(): () => void {
    const attempt = this.tryLock();
    if ("heldBy" in attempt) throw this.alreadyRunning(attempt.heldBy);
    return attempt.release;
  }

  /** The process at work on this run. It only looks, so it can never make a run that is starting fail. */
  runningAs(): number | undefined {
    return lockHolder(this.lockPath);
  }

  alreadyRunning(pid: number): UserError {
    const stop = `domestique runs stop ${this.name}`;
    return new UserError(`${this.name} is already running, as process ${pid}. Wait for it, or run \`${stop}\`.`);
  }
}

export class RunLog {
  readonly state: RunState = emptyState();
  /** The events that are not in the file yet. Undefined once each is written as it happens. */
  private unwritten: LoggedEvent[] | undefined = [];
  private readonly listeners: ((event: RunEvent) => void)[] = [];
  private lines = 0;
  private bytes = 0;
  /** The last line is whole but for its line ending. */
  private isLineOpen = false;
  private converted?: ConvertedRun;

  private constructor(readonly folder: RunFolder) {}

  /** Reads the log, and writes nothing. `listener` is told of each event, from the first. */
  static async open(folder: RunFolder, listener?: (event: RunEvent, state: RunState) => void): Promise<RunLog> {
    const log = new RunLog(folder);
    if (listener) log.listen((event) => listener(event, log.state));
    const marker = readIfExists(folder.file(FORMAT_FILE));
    const format = marker === undefined ? 1 : (parseJson(marker) as { format?: number } | undefined)?.format;
    if (format === undefined) throw log.damage(FORMAT_FILE, "is damaged");
    if (format > FORMAT)
      throw new UserError(`${folder.name} is the run of a newer domestique. Run \`domestique update\`.`);
    if (format < FORMAT) {
      log.converted = await convertOldRun(folder.repo, folder.path);
      for (const { event, time } of log.converted?.events ?? []) log.record(event, time);
    } else {
      log.catchUp();
      if (log.lines === 0) throw log.damage(LOG_FILE, "is missing or empty");
    }
    return log;
  }

  private damage(name: string, problem: string): UserError {
    return new UserError(
      `${this.folder.file(name)} ${problem}, so what this run has done is not known. Put the file right, or move ${this.folder.path} out of the way, and the run goes on from what its branch shows.`,
    );
  }

  /** Reads what the file has gained. A last line that a kill has torn never happened. */
  catchUp(): void {
    const added = ignoring(["ENOENT"], () => readFileSync(this.folder.file(LOG_FILE)))?.subarray(this.bytes);
    for (const line of added?.toString().match(/[^\n]*\n|[^\n]+$/g) ?? []) {
      const [, sum, entry = ""] = /^\s*\{"sum":"(\w+)",(.*)/s.exec(line.trimEnd()) ?? [];
      if (sum === sumOf(this.lines + 1, entry)) {
        const { time, ...event } = JSON.parse(`{${entry}`);
        this.lines++;
        this.apply({ event, time });
      } else if (!line.endsWith("\n")) return;
      else if (line.trim()) throw this.damage(LOG_FILE, `is damaged at line ${this.lines + 1}`);
      this.bytes += Buffer.byteLength(line);
      this.isLineOpen = !line.endsWith("\n");
    }
  }

  listen(listener: (event: RunEvent) => void): void {
    this.listeners.push(listener);
  }

  private apply({ event, time }: LoggedEvent): void {
    applyEvent(this.state, event, time);
    for (const listener of this.listeners) listener(event);
  }

  record(event: RunEvent, time = Date.now()): void {
    try {
      if (this.unwritten) this.unwritten.push({ event, time });
      else this.write([{ event, time }]);
    } catch (error) {
      // As on a full disk. The error ends the run, which goes on in memory for long enough to give its report.
      this.unwritten = [{ event, time }];
      throw error;
    } finally {
      this.apply({ event, time });
    }
  }

  private write(events: LoggedEvent[]): void {
    const text = (this.isLineOpen ? "\n" : "") + events.map((event, at) => lineOf(this.lines + at + 1, event)).join("");
    appendFileSync(this.folder.file(LOG_FILE), text, { mode: 0o600 });
    this.isLineOpen = false;
    this.lines += events.length;
    this.bytes += Buffer.byteLength(text);
  }

  /** Until this is called, with the lock held, events are only in memory. So a dry run or a refusal leaves no trace. */
  startWriting(): void {
    const { folder, unwritten, converted } = this;
    if (!unwritten) return;
    mkdirSync(folder.path, { recursive: true });
    ignoring(["ENOENT"], () => truncateSync(folder.file(LOG_FILE), this.bytes));
    const isNew = this.lines === 0;
    this.write(unwritten);
    this.unwritten = undefined;
    if (isNew) replaceFile(folder.file(FORMAT_FILE), `${JSON.stringify({ format: FORMAT })}\n`);
    for (const name of converted?.obsolete ?? []) rmSync(folder.file(name), { force: true });
  }

  say(text: string): void {
    this.record({ type: "said", text });
  }

  warn(text: string): void {
    if (!this.state.warnings.includes(text)) this.record({ type: "warned", text });
  }

  /** The key of the task that the user means by `id`. */
  keyOf(id: string): string {
    const ids = this.state.keys.map((key) => this.life(key).label.id);
    const at = ids.includes(id) ? ids.indexOf(id) : ids.findIndex((it) => it.toLowerCase() === id.toLowerCase());
    if (at < 0) throw new UserError(`${this.folder.name} has no task ${id}. Its tasks are ${listed(ids)}.`, Exit.usage);
    return this.state.keys[at] as string;
  }

  life(key: string): Life {
    return recordOf(this.state, key).life;
  }
}

/** The plan that this run is of, if that is another file than `planPath` and still exists. */
export function otherPlanOf({ state, folder }: RunLog, planPath: string): string | undefined {
  const earlier = state.invocation?.planPath;
  return earlier && earlier !== planPath && existsSync(resolve(folder.repo.top, earlier)) ? earlier : undefined;
}
