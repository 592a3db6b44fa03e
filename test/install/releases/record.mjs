// Records what a release writes, for the migration tests: node record.mjs PATH-TO-THAT-BINARY
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { brotliCompressSync } from "node:zlib";

/** Each starts in an empty repository. `dom` is the old binary. */
const FIRST_RELEASE = {
  team: `
    echo host > CLAUDE.md; git add -A; git commit -qm host
    dom --platform both --with guard,journal,lead; rm -f CLAUDE.md.bak.*
    dom models set claude.implementer haiku
    sed -i 's/^tools: .*/&, WebFetch/' .claude/agents/reviewer.md
    sed -i 's/^- Test: (fill in)/- Test: make check/' CLAUDE.md
    git add -A; git commit -qm install`,
  guest: `
    dom --platform both --guest --with guard,journal
    dom models set claude.reviewer fable
    sed -i 's/^tools: .*/&, WebFetch/' .claude/agents/implementer.md
    echo 'My note.' >> CLAUDE.local.md
    echo 'Private.' > sessions/2027-01-02-1000-work.md`,
  visitor: "dom; git add -A; git commit -qm install; dom --guest",
  global: `
    dom --global --platform both --with conduct
    dom models set claude.reviewer fable --user
    sed -i 's/^tools: .*/&, WebFetch/' ~/.claude/agents/implementer.md`,
  conflict: `
    dom
    sed -i '$ s/.*/An earlier last line./' .claude/.domestique/base/.claude/agents/reviewer.md
    sed -i '$ s/.*/My last line./' .claude/agents/reviewer.md
    dom || test $? = 3`,
  own: `
    dom; mv .claude/agents/reviewer.md .; dom --uninstall
    mkdir -p .claude/agents .claude/skills 100%; mv reviewer.md .claude/agents
    printf 'name: ours\\ndescription: Ours\\n' > 100%/pack.yaml; echo 'Audit first.' > 100%/policy.md
    dom --with ./100%`,
  tracker: `
    mkdir ../bin; cat > ../bin/bd <<'END'
#!/bin/sh
case "$*" in *--help) echo --stealth --skip-agents --skip-hooks;; init*) mkdir .beads; echo {} > .beads/metadata.json;; esac
END
    chmod +x ../bin/bd; PATH=$PWD/../bin:$PATH dom --guest --with-beads; rm -r ../bin`,
  undo: "dom; echo 'My line.' >> .claude/agents/reviewer.md; dom --uninstall --force",
};

const KIT = `
    git init -q ../kit; mkdir -p ../kit/skills/pdf; printf '\\0\\1\\2' > ../kit/skills/pdf/logo.bin
    printf -- '---\\nname: pdf\\ndescription: PDFs\\n---\\n\\nFirst.\\n\\nSecond.\\n\\nThird.\\n' > ../kit/skills/pdf/SKILL.md
    git -C ../kit add -A; git -C ../kit commit -qm kit`;
const SECOND_RELEASE = {
  team: FIRST_RELEASE.team,
  guest: `${FIRST_RELEASE.guest}\n dom; git clean -fdxq -e sessions`,
  global: FIRST_RELEASE.global,
  undo: FIRST_RELEASE.undo,
  conflict: `
    mkdir -p kit/roles; printf 'name: kit\\ndescription: Kit\\n' > kit/pack.yaml
    printf -- '---\\ndescription: Scouts\\naccess: read\\n---\\n\\nLook.\\n' > kit/roles/scout.md; dom --with ./kit
    sed -i 's/^Look./My line./' .claude/agents/scout.md; sed -i 's/^Look./Their line./' kit/roles/scout.md
    dom || test $? = 3`,
  collection: `${KIT}
    dom --platform both --with git+file://$PWD/../kit; rm -rf ../kit ~/.cache
    sed -i 's/^First./Mine./' .claude/skills/pdf/SKILL.md; git add -A; git commit -qm install`,
};
const SCENARIOS = { "1.0.0": FIRST_RELEASE, "2.0.0": SECOND_RELEASE };

const KEPT_IN_GIT = /^repo\/\.git\/(?:info\/exclude$|domestique\/)/;

function record(script, binary) {
  const scratch = fs.mkdtempSync(join(tmpdir(), "domestique-record-"));
  const identity = { GIT_AUTHOR_NAME: "test", GIT_AUTHOR_EMAIL: "test@example.com" };
  const committer = { GIT_COMMITTER_NAME: "test", GIT_COMMITTER_EMAIL: "test@example.com" };
  const env = { PATH: "/usr/bin:/bin", HOME: join(scratch, "home"), OLD: binary, ...identity, ...committer };
  const run = (commands) => execFileSync("bash", ["-ec", commands], { cwd: scratch, env, encoding: "utf8" });
  run(`mkdir home; git init -q --template= repo; cd repo; dom() { "$OLD" "$@"; }\n${script}`);
  const files = fs
    .readdirSync(scratch, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(scratch, join(entry.parentPath, entry.name)))
    .filter((path) => !path.startsWith("repo/.git/") || KEPT_IN_GIT.test(path))
    .sort()
    .map((path) => [path, fs.readFileSync(join(scratch, path), "utf8")]);
  const tracked = run("git -C repo ls-files").split("\n").filter(Boolean);
  fs.rmSync(scratch, { recursive: true });
  return { files: Object.fromEntries(files), tracked };
}

const binary = resolve(process.argv[2]);
const version = execFileSync(binary, ["--version"], { encoding: "utf8" }).trim();
const recorded = Object.entries(SCENARIOS[version]).map(([name, script]) => [name, record(script, binary)]);
const output = join(import.meta.dirname, `${version}.json.br`);
fs.writeFileSync(output, brotliCompressSync(JSON.stringify(Object.fromEntries(recorded))));
