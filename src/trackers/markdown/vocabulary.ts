// The words that settle what a plan's shape leaves open. `Phase 1` and `Option 1` have the same shape, for one.
// Where a missing word would have decided between two readings, the plan is refused.

const anyOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|").replaceAll("_", " ")})`;
const whole = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join("|")})$`, "u");

/** What the word before a heading's number counts, from the least likely to be a task to the most. */
export const COUNTED = ["aside", "unnamed", "unknown", "step", "task"] as const;
export type Counted = (typeof COUNTED)[number];

const TASK = anyOf("task task_group tarea tarefa tâche aufgabe taak zadanie задача 任务 任務 タスク 작업");
const STEP = anyOf(`
  phase fase faza фаза 阶段 階段 フェーズ 단계 step paso passo schritt stap krok шаг 步 步骤 步驟 ステップ
  stage etapa étape etap этап milestone sprint slice commit pr`);
const CHOICE = anyOf("option opción opção opzione вариант 方案 alternativ. approach risk example scenario question");
const [TASK_WORD, STEP_WORD, CHOICE_WORD] = [whole(TASK), whole(STEP), whole(CHOICE)];

export function countedBy(word: string): Counted {
  if (word === "") return "unnamed";
  if (TASK_WORD.test(word)) return "task";
  if (STEP_WORD.test(word)) return "step";
  return CHOICE_WORD.test(word) ? "aside" : "unknown";
}

/** What a heading says is below it: the work, how to tell that it is done, or something that is neither. */
export type Topic = "work" | "checks" | "aside";

const QUALIFIER = anyOf("implementation integration development execution action proposed required detailed");
const WORK = whole(
  `(?:${TASK}|${STEP})(?:s|n|en)?(?: list| breakdown| subtasks|列表|清单)?`,
  `to ?dos?(?: list)?|plan|changes(?: required)?|${QUALIFIER} checklist`,
  `(?:.* )?${QUALIFIER} ${anyOf("plan steps tasks phases changes solution roadmap")}`,
  "(?!current|existing)(?:\\S+ )?implementation",
);
const TESTING = anyOf("test testing tests validation verification qa review rollout deployment release");
const CHECKS = whole(
  `${anyOf("verification verificación verificação vérification verifikation проверка 验证 検証 검증 验收标准")}(?: .*)?`,
  `${anyOf("manual automated final")} ${TESTING}(?: steps)?`,
  `(?:.* )?${TESTING} ${anyOf("plan checklist strategy")}`,
  "(?:.* )?criteria(?: (?:by|per|for) .*)?|crit[eéè]r\\S+ d.*|acceptance|definition of done|done when",
);
const ASIDE = whole(
  `${anyOf("out_of_scope non_goals future open_questions risks alternatives?_(?:considered|approaches)")}(?: .*)?`,
  "notes|references|rollback(?: plan)?",
);

export function topicOf(heading: string): Topic | undefined {
  const words = heading
    .toLowerCase()
    .replace(/\([^()]*\)/g, "")
    .match(/\p{L}+/gu);
  const text = words?.join(" ") ?? "";
  if (CHECKS.test(text)) return "checks";
  if (ASIDE.test(text)) return "aside";
  return WORK.test(text) ? "work" : undefined;
}

/** A heading of an issue's body, which people paste under a task. */
export const ISSUE_HEADING = /to reproduce|^\W*(?:(?:steps|description)\W*$|(?:expected|actual) (?:behav|result))/i;
