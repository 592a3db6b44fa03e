#!/bin/bash
# Records an unfinished run and session of the released 2.0.0 binary, for test/run/migrate.test.ts.
# Usage: record.sh PATH-TO-2.0.0
set -eu
old=$1 here=$(cd "$(dirname "$0")" && pwd) scratch=$(mktemp -d /tmp/v2.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
export HOME=$scratch/home XDG_CACHE_HOME=$scratch/cache GIT_CONFIG_NOSYSTEM=1
export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com
mkdir -p "$HOME"

begin() {
  rm -rf "$scratch/repo"
  git init -qb main "$scratch/repo"
  cd "$scratch/repo"
  printf '%s' "$1" >plan.md
  git add -A
  git commit -qm first
}

# Keeps every object, since a task's saved work is in no ref.
save() {
  git cat-file --batch-all-objects --batch-check='%(objectname)' | git pack-objects -q --stdout >"$scratch/pack"
  git for-each-ref --format='create %(refname) %(objectname)' >"$scratch/refs"
  node -e '
    const fs = require("fs"), [scratch, to] = process.argv.slice(1);
    const read = (path) => fs.readFileSync(path, "utf8").replaceAll(`${scratch}/repo`, "/old");
    const paths = fs.readdirSync(".", { recursive: true }).sort();
    const files = paths.filter((path) => /^\.git\/(?:HEAD|domestique.*\.jsonl?)$|^\w+\.(?:txt|md)$/.test(path));
    const pack = fs.readFileSync(`${scratch}/pack`, "base64");
    const saved = { pack, refs: read(`${scratch}/refs`), files: Object.fromEntries(files.map((path) => [path, read(path)])) };
    fs.writeFileSync(to, `${JSON.stringify(saved, null, 2)}\n`);' "$scratch" "$here/$1.json"
}

# One has landed. Two has asked a question. Three has failed its review and been fixed, and the engine is killed during
# its second review, before Four has started.
begin $'- [ ] One\n- [ ] Two\n  After: none\n- [ ] Three\n  After: none\n- [ ] Four\n  After: none\n'
"$old" run plan.md --max-workers 1 \
  --worker-command 'echo "by 2.0.0" >> $DOMESTIQUE_TASK.txt; [ $DOMESTIQUE_TASK != 2 ] || echo "NEEDS-DECISION: Which?"' \
  --reviewer-command "case \$DOMESTIQUE_TASK\$DOMESTIQUE_ATTEMPT in
    31) printf 'FAIL\n- Add a line\n';; 32) kill -KILL \$(ls $scratch/repo/.git/domestique-runs/.plan.lock);; *) echo PASS;; esac" || true
save run

# One is committed, with a risk. Two has failed its review, and its fix is in the work tree beside the user's own file.
begin $'- [ ] One\n- [ ] Two\n'
echo mine >mine.txt
"$old" task next plan.md --check-command 'test ! -e broken'
echo one >one.txt
"$old" task review
printf 'PASS\nRisks:\n- No Welsh\n' | "$old" task done
"$old" task next
echo draft >two.txt
"$old" task review
printf 'FAIL\n- Add a line\n' | "$old" task done || true
echo fixed >>two.txt
save session
