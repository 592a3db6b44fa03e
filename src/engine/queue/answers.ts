// The user's answers to workers' questions.
import { Exit, UserError } from "../../platform/errors.ts";
import type { Run } from "../run.ts";
import type { RunTask } from "./task.ts";

const FILE = "answers.json";

type SavedAnswers = Record<string, { question: string; answer: string }[]>;

/** Saves each answer, by its task's id, and lets the task go on. */
export function saveAnswers({ store, records, dryRun }: Run, answers: Map<string, string>): void {
  const saved = store.read<SavedAnswers>(FILE) ?? {};
  const asking = [...answers].map(([id, answer]) => {
    const record = records.saved(id);
    if (record?.question === undefined)
      throw new UserError(
        `${id} has asked nothing. \`domestique runs show ${store.name}\` lists the questions.`,
        Exit.usage,
      );
    saved[id] = [...(saved[id] ?? []), { question: record.question, answer }];
    return record;
  });
  if (dryRun || asking.length === 0) return;
  store.write(FILE, saved);
  for (const record of asking) records.update(record, { state: "pending", reason: null });
}

/** The task as its worker and its reviewer are given it. */
export function withAnswers({ store }: Run, task: RunTask): RunTask {
  const decisions = (store.read<SavedAnswers>(FILE)?.[task.id] ?? []).map(
    ({ question, answer }) => `A worker asked: ${question}\n\nThe user decided: ${answer}`,
  );
  return { ...task, spec: [task.spec, ...decisions].join("\n\n") };
}
