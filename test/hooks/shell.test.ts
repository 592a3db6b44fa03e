import fc from "fast-check";
import { expect, test } from "vitest";
import { effectsOf } from "../../src/hooks/shell/effects.ts";

const kinds = (script) =>
  effectsOf(script, "/repo")
    .map(({ kind }) => kind)
    .filter((kind) => !["write", "remove"].includes(kind));
const writes = (script) =>
  effectsOf(script, "/repo")
    .filter(({ kind }) => ["write", "remove"].includes(kind))
    .map(({ path }) => path);

test.each([
  "git push",
  "git -C x -c a.b=c --no-pager push origin main",
  "npm test && git push",
  "npm test\r\ngit push\r\n",
  "A=1 B='x y' env -u C D=2 /usr/bin/git push",
  "sh -c 'cd x; git push'",
  'bash -lc "sh -c \\"git push\\""',
  'echo "$(git push)"',
  "echo `git push`",
  "(cd x && git push) 2>&1 | tail",
  "if true; then git push; fi",
  "sudo -u me timeout 5 git \\\n  push",
  "echo origin | xargs -n 1 git push",
  "bash <<'EOF'\ngit push\nEOF",
  "cat <<EOF\nit's\nEOF\ngit push",
  "eval 'git push'",
  "2>/dev/null \"git\" 'push'",
  "echo $((1 << 2))\ngit push",
  "echo a#b; git push",
  "retry 3 /usr/bin/git push",
  "vault exec prod -- sh -c 'git push'",
  "nix-shell --run 'git push'",
  "watch -n 5 'git push'",
])("%j pushes", (script) => expect(kinds(script)).toEqual(["push"]));

test.each([
  ["git commit -m \"$(cat <<'EOF'\nDon't git push (yet)\nEOF\n)\"", "commit"],
  ["git pull", "commit"],
  ["git stash push", "discard"],
  ["bd duplicate x-1 --of x-2", "close"],
  ["git cherry-pick abc", "commit"],
  ["bd --actor me close x-1 --reason done", "close"],
  ["bd update x-1 --status closed", "close"],
  ["bd update x-1 --status=closed", "close"],
  ["bd update x-1 --claim", "advance"],
  ["bd dolt push", "push"],
  ["git branch -d old", "dropHistory"],
  ["git branch -m old new", "dropHistory"],
  ["git reset main", "dropHistory"],
  ["git fetch origin main:main", "dropHistory"],
  ["git diff | git apply -R", "discard"],
  ["git apply --reverse a.patch", "discard"],
  ["git diff | patch -R -p1", "discard"],
  ["git show HEAD:a.js > a.js", "discard"],
])("%j is a %s", (script, kind) => expect(kinds(script)).toEqual([kind]));

test.each([
  'echo "git push"',
  "echo git push",
  "echo '$(git push)'",
  "git log --grep commit",
  "git stash list",
  "git merge-base a b",
  "git push --dry-run",
  "command -v git push",
  "ls # then; git push",
  "cat > notes <<'EOF'\ngit push\n$(git commit)\nEOF",
  "grep -r 'bd close' .",
  "bd list --status closed",
  "bd create 'close the door'",
  "bd ready --assignee me",
  "git reset src/a.js",
  "git apply -R --check a.patch",
  "git show HEAD:a.js > /tmp/a.js",
  "pytest -k 'git push'",
  "man git push",
])("%j lands nothing", (script) => expect(kinds(script)).toEqual([]));

test.each([
  ["echo x > a.js 2>&1", ["/repo/a.js"]],
  ["cd src && echo x | tee -a a.js", ["/repo/src/a.js"]],
  ["sed -i 's/a/b/' a.js", ["/repo/a.js"]],
  ["(cd /tmp && echo > a); x=$(cd /tmp); echo > b", ["/tmp/a", "/repo/b"]],
  ["pushd /tmp; popd; cd /tmp; cd -; git rm -q a", ["/repo/a"]],
  ["cp /tmp/a b.js", ["/repo/b.js"]],
  ["sed -n 1p a.js; echo '>' b; echo x > $OUT; echo x >&2", []],
  ["[[ a > b ]] && diff <(ls) a", []],
  ["npx prettier@3 --write a.js notes.md", ["/repo/a.js", "/repo/notes.md"]],
  ["cargo fmt; npm run lint -- --fix; python -m black", ["/repo/*", "/repo/*", "/repo/*"]],
  ["cargo fmt --check; black --version; make -n fmt; docker create app", []],
  ["npm i -D zod; go mod tidy", ["/repo/package.json", "/repo/go.mod"]],
  ["npm --prefix web i zod; pnpm -C /other add zod", ["/repo/web/package.json", "/other/package.json"]],
  ["npm install; npm i -g zod; pip install zod", []],
  [`python3 -c "p = 'a.js'; open(p, 'w').write(open('b.js').read())"`, ["/repo/a.js"]],
])("%j writes %j", (script, paths) => expect(writes(script)).toEqual(paths));

test("any text is read to its end", () => {
  const piece = fc.constantFrom(..."\"'`$()<>&|;\\\n #a-2".split(""), "sh -c ", "<<", "eval ", "\u00a0", "\r");
  const script = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(script, (text) => kinds(`git push\n${text}`)[0] === "push"),
    { seed: 1, numRuns: 2000 },
  );
});
