import { readFileSync } from "node:fs";
import { takeOverOldSession } from "../../engine/drivers/session/old-state.ts";
import { WorkTreeHold } from "../../engine/drivers/session/session.ts";
import type { SessionStep } from "../../engine/drivers/session/steps.ts";
import { findRepository } from "../../git/repository.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { realFolder } from "../../platform/files.ts";
import { withInterrupts } from "../../platform/interrupts.ts";
import { isTerminal, print, printable, printJson } from "../../platform/output.ts";

interface Output {
  json?: boolean;
}

export interface NextOptions extends Output {
  once?: boolean;
  task?: string;
  new?: boolean;
  adopt?: boolean;
  resume?: boolean;
  ceiling?: number;
  allowRed?: boolean;
  checkCommand?: string;
  lintCommand?: string;
  oracleCommand?: string;
}

export interface TaskReviewOptions extends Output {
  except?: string[];
  allowEmpty?: boolean;
}

export interface DoneOptions extends Output {
  commit: boolean;
  wholeFiles?: boolean;
}

const EXIT_CODES: Partial<Record<SessionStep["status"], ExitCode>> = {
  fix: Exit.findings,
  blocked: Exit.failed,
  stopped: Exit.failed,
};

async function answer({ json }: Output, act: (hold: WorkTreeHold) => Promise<SessionStep>): Promise<void> {
  const folder = realFolder(process.cwd()) ?? process.cwd();
  const repo = findRepository(folder);
  if (!repo)
    throw new UserError(
      `${folder} is not in a git repository, and each task ends in a commit. Run \`git init\` first.`,
    );
  await withInterrupts(async (signal) => {
    const hold = new WorkTreeHold(repo, folder, signal);
    const { notes } = hold;
    try {
      await takeOverOldSession(hold);
      const step = await act(hold);
      const handOver = step.brief ? [`  Your brief is in the file ${step.brief}`] : [];
      if (json) printJson({ ...step, notes });
      else print(printable([...notes, `Next: ${step.next}`, ...handOver].join("\n")));
      process.exitCode = EXIT_CODES[step.status] ?? Exit.done;
    } catch (error) {
      // What was done before the error, such as a change of branch, still has to be told.
      if (!json && notes.length > 0) print(printable(notes.join("\n")));
      throw error;
    } finally {
      hold.release();
    }
  });
}

/** On a terminal nothing was piped in, and waiting would look like a hang. */
async function pipedText(): Promise<string> {
  return (await isTerminal(0)) ? "" : new TextDecoder().decode(readFileSync(0));
}

export async function next(plan: string | undefined, options: NextOptions): Promise<void> {
  if (plan !== undefined && options.new)
    throw new UserError(
      "--new takes no plan, and reads its task from standard input: echo 'Add a flag' | domestique task next --new",
      Exit.usage,
    );
  const { nextTask } = await import("../../engine/drivers/session/next.ts");
  const { once = false, adopt = false, resume = false, allowRed = false, ceiling } = options;
  const commands = {
    check_command: options.checkCommand,
    lint_command: options.lintCommand,
    oracle_command: options.oracleCommand,
  };
  const settings = Object.fromEntries(Object.entries(commands).filter(([, command]) => command !== undefined));
  const text = options.new ? await pipedText() : undefined;
  const request = { plan, text, taskId: options.task, once, adopt, resume, allowRed, ceiling, settings };
  return answer(options, (hold) => nextTask(hold, request));
}

export async function review({ except = [], allowEmpty = false, json }: TaskReviewOptions): Promise<void> {
  const { reviewTask } = await import("../../engine/drivers/session/review.ts");
  return answer({ json }, (hold) => reviewTask(hold, { except, allowEmpty }));
}

export async function done({ commit, wholeFiles = false, json }: DoneOptions): Promise<void> {
  const { finishTask } = await import("../../engine/drivers/session/done.ts");
  const reply = await pipedText();
  return answer({ json }, (hold) => finishTask(hold, { reply, commit, wholeFiles }));
}

export async function drop(options: Output): Promise<void> {
  return answer(options, (await import("../../engine/drivers/session/done.ts")).dropTask);
}
