// `runs redo`, `add` and `drop`, and how they and `--answer` reach a run that is going.
import { setTimeout as sleep } from "node:timers/promises";
import type { Feedback } from "../../engine/records/inbox.ts";
import { Inbox } from "../../engine/records/inbox.ts";
import type { RunLog } from "../../engine/records/log.ts";
import { manifestOf } from "../../engine/records/manifest.ts";
import { viewOf } from "../../engine/records/view.ts";
import { readInput } from "../../engine/sources/job/read.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { print, printError, printJson } from "../../platform/output.ts";
import type { RunFlags } from "../run/requests.ts";

const POLL_MS = 50;
/** A run takes feedback at once, unless it is in the middle of a step such as its first check. */
const PATIENCE_MS = 2000;
const MAX_TEXT_CHARACTERS = 2 ** 20;

/** False if the run ended before it took the feedback up. Throws if it refused. */
export async function tellRunning(run: RunLog, feedback: Feedback[], { json }: RunFlags): Promise<boolean> {
  const { folder } = run;
  const inbox = new Inbox(folder);
  const request = inbox.post(feedback);
  let handled: { refusal?: string } | undefined;
  run.listen((event) => {
    if (event.type === "handled" && event.request === request) handled = event;
  });
  const notice = setTimeout(() => printError(`Waiting for ${folder.name} to take that up.`), PATIENCE_MS);
  for (let wasRunning = true; wasRunning && !handled; ) {
    await sleep(POLL_MS);
    wasRunning = folder.runningAs() !== undefined;
    run.catchUp();
  }
  clearTimeout(notice);
  inbox.remove(request);
  if (!handled) return false;
  if (handled.refusal) throw new UserError(handled.refusal, Exit.usage);
  if (json) printJson(manifestOf(viewOf(run)));
  else print(`${folder.name} has taken that up, and goes on. Watch it: domestique runs show ${folder.name} --follow`);
  return true;
}

/** `-` stands for standard input. */
export async function textOf(given: string, what: string): Promise<string> {
  const text = (given === "-" ? await readInput(given, what) : given).trim();
  if (!text) throw new UserError(`The ${what} is empty. Say what is to be done.`, Exit.usage);
  if (text.length > MAX_TEXT_CHARACTERS)
    throw new UserError(`The ${what} is over 1 MiB. Give only the part that matters.`, Exit.usage);
  return text;
}
