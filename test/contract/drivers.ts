// Puts one scenario through either driver. The worker and the reviewer are shell scripts, which see the task in
// $DOMESTIQUE_TASK, the attempt in $DOMESTIQUE_ATTEMPT, and the user's checkout as $REPO.
import { noted, PASS, project } from "../run/support.ts";
import { BINARY } from "../support/sandbox.ts";

export const BRANCH = "domestique/plan";

/** Adds a line to a file that is named after the first word of the task's title, and so not after its number. */
export const BUILD = `word=$(sed -n '/^# Task /{n;n;p;q;}' "$NOTES/implementer-$DOMESTIQUE_TASK-$DOMESTIQUE_ATTEMPT" | cut -d' ' -f1); echo built >> "$word.txt"`;

/** Runs a script in the first launch that reaches it, and in no later one. */
export const once = (script) => `if mkdir "$NOTES/once" 2>/dev/null; then ${script}; fi`;

/** Edits a file of the user's, as they would while a task is in flight. */
export const userEdits = (expression, file = "plan.md") =>
  `sed '${expression}' "$REPO/${file}" > "$NOTES/edited"; cat "$NOTES/edited" > "$REPO/${file}"`;

export function withPlan(plan, { tracked = true, files = {}, config = "check_command: test ! -e broken\n" } = {}) {
  const repo = project({ ".domestique/config.yaml": config, ...files, ...(tracked && { "plan.md": plan }) });
  return repo.write({ "plan.md": plan });
}

function throughRun(repo, { worker = BUILD, review = PASS } = {}) {
  const agents = ["--worker-command", noted(worker), "--reviewer-command", noted(review)];
  return repo.dom("run", "plan.md", "--max-workers", "1", ...agents);
}

/** Plays the orchestrator, and goes back to main at the end, where a run leaves the user. */
function throughSession(repo, { worker = BUILD, review = PASS } = {}) {
  let output = "";
  const attempts = new Map();
  const task = (args, input) => {
    const result = repo.run(BINARY, ["task", ...args, "--json"], { input });
    output += [result.stderr, ...(result.json?.notes ?? []), ""].join("\n");
    return { ...result.json, code: result.code };
  };
  const launch = (role, script, { task: id = "(evaluation)", brief }) => {
    if (role === "implementer") attempts.set(id, (attempts.get(id) ?? 0) + 1);
    const env = { DOMESTIQUE_ROLE: role, DOMESTIQUE_TASK: id, DOMESTIQUE_ATTEMPT: String(attempts.get(id) ?? 1) };
    return repo.run("sh", ["-c", noted(script)], { env, input: repo.read(brief) }).stdout;
  };
  let step = task(["next", "plan.md", "--resume", "--allow-red"]);
  while (["work", "fix", "review", "closed"].includes(step.status)) {
    if (step.status === "closed") attempts.delete(step.task);
    if (step.status === "review")
      step = task(["done"], step.brief ? launch(step.task ? "reviewer" : "evaluator", review, step) : "PASS");
    else if (step.brief) {
      launch("implementer", worker, step);
      step = task(["review"]);
    } else step = task([step.next.includes("task review") ? "review" : "next"]);
  }
  if (step.status === "finished") repo.run("git", ["switch", "-q", "main"]);
  return { code: step.code, output };
}

export const DRIVERS = [
  ["a session", throughSession],
  ["a run", throughRun],
];

/** The titles of the tasks that workers were given, in order. */
export function built(repo) {
  const subjects = repo.git("log", "--reverse", "--no-merges", "--format=%s", `main..${BRANCH}`);
  return subjects ? subjects.split("\n") : [];
}

export const onBranch = (repo, path) => repo.run("git", ["show", `${BRANCH}:${path}`]).stdout;
