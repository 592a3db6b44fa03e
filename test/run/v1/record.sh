#!/bin/bash
# Records unfinished runs of the released 1.0.0 binary, for test/run/migrate.test.ts. Usage: record.sh PATH-TO-1.0.0
set -eu
old=$1 here=$(cd "$(dirname "$0")" && pwd) scratch=$(mktemp -d /tmp/v1.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
export HOME=$scratch/home NOTES=$scratch/notes PATH=$scratch/bin:$PATH GIT_CONFIG_NOSYSTEM=1
export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com
mkdir -p "$HOME" "$scratch/bin"
printf '#!/bin/sh\nexec sh "%s/../scripted-bd.sh" "$@"\n' "$here" >"$scratch/bin/bd"
chmod +x "$scratch/bin/bd"
WRITE='mkdir -p $DOMESTIQUE_TASK; echo "by 1.0.0" >> $DOMESTIQUE_TASK/new.txt'
PASS='echo "{\"verdict\":\"PASS\",\"findings\":[]}"'

begin() {
  rm -rf "$scratch/repo" "$NOTES"
  mkdir -p "$NOTES/beads"
  git init -qb main "$scratch/repo"
  cd "$scratch/repo"
  echo one >one.txt
  git add -A
  git commit -qm first
}

# Keeps every object, since a task's saved work is in no ref.
save() {
  git cat-file --batch-all-objects --batch-check='%(objectname)' | git pack-objects -q --stdout >"$scratch/pack"
  git for-each-ref --format='create %(refname) %(objectname)' >"$scratch/refs"
  node -e '
    const fs = require("fs"), [scratch, to] = process.argv.slice(1);
    const read = (path) => fs.readFileSync(path, "utf8").replaceAll(scratch, "/old");
    const under = (top) => Object.fromEntries(fs.readdirSync(top, { recursive: true }).sort()
      .filter((path) => /(?:jsonl?|^beads\/.+)$/.test(path)).map((path) => [path, read(`${top}/${path}`)]));
    const pack = fs.readFileSync(`${scratch}/pack`, "base64");
    const saved = { pack, refs: read(`${scratch}/refs`), runs: under(".git/domestique-runs"), notes: under(`${scratch}/notes`) };
    fs.writeFileSync(to, `${JSON.stringify(saved, null, 2)}\n`);' "$scratch" "$here/$1.json"
}

# a has landed. Then, in one invocation, b passes, c fails its review and is fixed, and the engine is killed during
# c's second review, before d has started.
begin
slices() { for id in "$@"; do echo "- {slice_id: $id, spec: Work on $id, files_in_scope: [$id]}"; done; }
review="case \$DOMESTIQUE_TASK\$DOMESTIQUE_ATTEMPT in
  c1) echo '{\"verdict\":\"FAIL\",\"findings\":[{\"summary\":\"Add a line\"}]}';;
  c2) kill -KILL \$(ls $scratch/repo/.git/domestique-runs/.arc.lock);; *) $PASS;; esac"
for ids in a "a b c d"; do
  { printf 'arc_id: arc\nmax_workers: 1\nslices:\n'; slices $ids; } >"$scratch/job.yaml"
  "$old" run "$scratch/job.yaml" --worker-command "$WRITE" --reviewer-command "$review" || true
done
save job

# Both tasks have landed, one criterion has failed, and the budget ends before its repair.
begin
plan='{"criteria":["Has a","Has b"],"assumptions":["Text files"],"slices":[{"slice_id":"a","spec":"Work on a","files_in_scope":["a"]},{"slice_id":"b","spec":"Work on b\n\n## Done\nIt has b.","files_in_scope":["b"],"forbidden_paths":["b/old"],"depends_on":["a"]}]}'
judged='{"criteria":[{"id":"AC-1","status":"PASS","evidence":"ok"},{"id":"AC-2","status":"FAIL","evidence":"too short","slices":["b"]}]}'
"$old" run --spec "Build a and b" --arc-id arc --yes --max-calls 4 --worker-command "$WRITE" \
  --planner-command "printf %s '$plan'" --evaluator-command "printf %s '$judged'" || true
save spec

# t1 is closed. t2 is claimed and written, and the engine is killed during its review.
begin
echo "open epic - - - The epic" >"$NOTES/beads/e"
echo "open task e - - First" >"$NOTES/beads/t1"
echo "open task e t1 - Second" >"$NOTES/beads/t2"
"$old" run --epic e --worker-command "$WRITE" \
  --reviewer-command "if [ \$DOMESTIQUE_TASK = t2 ]; then kill -KILL \$(cat \$NOTES/engine); else $PASS; fi" || true
save epic
