import { join } from "node:path";
import { expect } from "vitest";
import { repo } from "../support/sandbox.ts";

/** Workers' scripts see the project as $REPO, and a folder to leave notes in as $NOTES. */
export function withNotes(created) {
  created.notes = created.at("../notes");
  Object.assign(created.env, {
    REPO: created.path,
    NOTES: created.notes.path,
    XDG_CACHE_HOME: created.join("../cache"),
  });
  return created;
}

export function project(files = {}) {
  return withNotes(repo({ "a/one.txt": "one\n", "b/two.txt": "two\n", ...files }));
}

export function withScriptedBd(folder) {
  return folder.program("bd", `exec sh ${JSON.stringify(join(import.meta.dirname, "scripted-bd.sh"))} "$@"`);
}

/** Waits, in a worker's script, until that task is on the branch. */
export const afterLanding = (id) =>
  `until git -C "$REPO" log --branches --format=%b | grep -q "^Domestique-Task: [^ ]* ${id} "; do sleep 0.02; done`;

export const WRITE = 'mkdir -p $DOMESTIQUE_TASK; echo "attempt $DOMESTIQUE_ATTEMPT" > $DOMESTIQUE_TASK/new.txt';
export const PASS = `echo '{"verdict":"PASS","findings":[]}'`;
export const fail = (summary) => `echo '{"verdict":"FAIL","findings":[{"summary":"${summary}"}]}'`;
export const byAttempt = (first, second) => `if [ $DOMESTIQUE_ATTEMPT = 1 ]; then ${first}; else ${second}; fi`;

/** Notes the launch and its brief, then runs `script`. */
export function noted(script) {
  const name = "$DOMESTIQUE_ROLE-$DOMESTIQUE_TASK-$DOMESTIQUE_ATTEMPT";
  return `echo "${name}" >> "$NOTES/launches"; cat > "$NOTES/${name}"; ${script}`;
}

export function launches({ notes }) {
  return notes.has("launches") ? notes.read("launches").trim().split("\n") : [];
}

export function slice(id, fields = {}) {
  return { slice_id: id, spec: `Work on ${id}`, files_in_scope: [id], ...fields };
}

/** Writes a job outside the repo, and returns the arguments that run it. */
export function job(folder, { worker = WRITE, review, ...keys } = {}) {
  const reviewer = review && { reviewer: "command", reviewer_command: noted(review) };
  const base = { arc_id: "arc", executor: "command", worker_command: noted(worker), slices: [slice("a")] };
  folder.write({ "../job.json": JSON.stringify({ ...base, ...reviewer, ...keys }) });
  return ["run", `${folder.join("../job.json")}`, "--json"];
}

export function run(folder, keys) {
  return folder.dom(...job(folder, keys));
}

export function states({ json }) {
  return Object.fromEntries(json.slices.map(({ slice_id, state }) => [slice_id, state]));
}

/** What the branch changes, as `git diff --name-status` lines. Empty if there is no such branch. */
export function landed(folder, branch = "domestique/arc") {
  if (!folder.git("branch", "--list", branch)) return [];
  return folder.git("diff", "--name-status", "--no-renames", `main...${branch}`).replaceAll("\t", " ").split("\n");
}

export function waitFor(condition) {
  return expect.poll(condition, { timeout: 60_000, interval: 20 }).toBeTruthy();
}

/** A process that has ended may linger as a zombie where nothing reaps it. */
export function isRunning(folder, pid) {
  return /^\s*[^Z\s]/.test(folder.run("ps", ["-o", "stat=", "-p", pid.trim()]).stdout);
}
