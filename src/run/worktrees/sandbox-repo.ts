import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { decode } from "../../system/bytes.ts";
import { nulSeparated } from "../../system/git.ts";
import type { Repository } from "../../system/repository.ts";
import { gitIn, linesOf } from "../git/repo.ts";

const WORK_BRANCH = "refs/heads/domestique-task";
/** The user's settings that decide how files are stored and who commits. No remote is among them. */
const SHARED_SETTINGS =
  "^(core\\.(repositoryformatversion|autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile)|extensions\\.objectformat|user\\.(name|email)|filter\\..*)$";

const configValue = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

const GUARD_FILES: Record<string, string> = {
  "task-hooks/pre-push": "#!/bin/sh\necho 'domestique: a task may not push' >&2\nexit 1\n",
  "user-hooks/reference-transaction": `#!/bin/sh
test "$1" = prepared || exit 0
cut -d ' ' -f 3 | grep -e '^refs/' -e '^HEAD$' >>"$DOMESTIQUE_REFUSED" || exit 0
echo "domestique: a task may not change the user's repository" >&2
exit 1
`,
};

/**
 * What an agent finds as `.git`: a throwaway repository that borrows the user's objects and has copies of their refs.
 * Whatever it commits, stashes or configures stays there, and the gate never reads it.
 */
export class SandboxRepo {
  private constructor(
    private readonly repo: Repository,
    private readonly guardFolder: string,
    private readonly refs: Map<string, string>,
    private readonly files: Record<string, string>,
  ) {}

  static async create(repo: Repository, guardFolder: string, refs: Map<string, string>): Promise<SandboxRepo> {
    const listed = await gitIn(repo, ["config", "--local", "--includes", "-z", "--get-regexp", SHARED_SETTINGS], {
      allow: [1],
    });
    const shared = nulSeparated(decode(listed)).map((entry) => {
      const [, section, subsection, key, value = "true"] =
        /^(\w+)\.(?:([^\n]*)\.)?(\w+)(?:\n(.*))?$/s.exec(entry) ?? [];
      return `[${section}${subsection ? ` ${configValue(subsection)}` : ""}]\n${key} = ${configValue(value)}\n`;
    });
    const hooks = (name: string): string => `[core]\nhooksPath = ${configValue(join(guardFolder, name))}\n`;
    const noTransport = ["file", "ssh", "git", "http", "https"].map((name) => `[protocol "${name}"]\nallow = never\n`);
    const guards = { ...GUARD_FILES, "user.gitconfig": hooks("user-hooks") + noTransport.join("") };
    for (const [name, text] of Object.entries(guards)) writeOnce(join(guardFolder, name), text);
    return new SandboxRepo(repo, guardFolder, refs, {
      HEAD: `ref: ${WORK_BRANCH}\n`,
      config: `${shared.join("")}${hooks("task-hooks")}[url "no-push://"]\npushInsteadOf =\n[gc]\nauto = 0\n`,
      "objects/info/alternates": `${join(repo.commonDir, "objects")}\n`,
    });
  }

  private get packedRefs(): string {
    return [...this.refs].map(([name, oid]) => `${oid} ${name}\n`).join("");
  }

  /** Writes it afresh in `tree`, on a branch of its own at `head`. */
  write(tree: string, head: string): void {
    const gitDir = join(tree, ".git");
    rmSync(gitDir, { recursive: true, force: true });
    for (const folder of ["objects/info", "refs/heads", "info"]) mkdirSync(join(gitDir, folder), { recursive: true });
    for (const [name, text] of Object.entries({ ...this.files, [WORK_BRANCH]: `${head}\n` })) {
      writeFileSync(join(gitDir, name), text);
    }
    writeFileSync(join(gitDir, "packed-refs"), this.packedRefs, "latin1");
    for (const name of ["shallow", "info/exclude", "info/attributes"]) {
      if (existsSync(join(this.repo.commonDir, name)))
        copyFileSync(join(this.repo.commonDir, name), join(gitDir, name));
    }
  }

  /** Variables that make git refuse to push from the user's own repository, or move a ref there, should an agent go there. */
  environment(tree: string): Record<string, string> {
    const inherited = Number(process.env.GIT_CONFIG_COUNT ?? 0);
    const pattern = this.repo.commonDir.replace(/[*?[\\]/g, "\\$&");
    const includes = [pattern, `${pattern}/worktrees/`].flatMap((gitDir, index) => [
      [`GIT_CONFIG_KEY_${inherited + index}`, `includeIf.gitdir:${gitDir}.path`],
      [`GIT_CONFIG_VALUE_${inherited + index}`, join(this.guardFolder, "user.gitconfig")],
    ]);
    const refused = join(tree, ".git/refused");
    return { ...Object.fromEntries(includes), GIT_CONFIG_COUNT: String(inherited + 2), DOMESTIQUE_REFUSED: refused };
  }

  /** Notes HEAD and the index. The function that it returns tells whether either has changed since. */
  watch(tree: string): () => Promise<boolean> {
    const head = (): string => readGitFile(tree, "HEAD") + readGitFile(tree, WORK_BRANCH);
    const before = { head: head(), index: readGitFile(tree, "index") };
    const entries = (index: string): Promise<string> =>
      gitIn(this.repo, ["--git-dir=.git", "ls-files", "-sz"], {
        cwd: tree,
        env: { GIT_INDEX_FILE: `.git/${index}` },
        allow: [128],
      });
    return async () => {
      if (head() !== before.head) return true;
      if (readGitFile(tree, "index") === before.index) return false;
      // Even `git status` rewrites the index, so other bytes need not mean other entries.
      writeFileSync(join(tree, ".git/index-before"), before.index, "latin1");
      return (await entries("index-before")) !== (await entries("index"));
    };
  }

  /** The user's refs that an agent tried to move or delete, here or in the user's repository. */
  async trespasses(tree: string): Promise<string[]> {
    const gitDir = join(tree, ".git");
    const read = (name: string): string => readGitFile(tree, name);
    const refused = linesOf(read("refused"));
    if (!existsSync(join(gitDir, "refs/heads"))) return refused;
    const untouched = read("packed-refs") === this.packedRefs && readdirSync(join(gitDir, "refs/heads")).length === 1;
    if (untouched && existsSync(join(gitDir, WORK_BRANCH))) return refused;
    const listed = await gitIn(this.repo, ["--git-dir", gitDir, "show-ref", "--heads"], { allow: [1, 128] });
    const now = new Set(linesOf(listed));
    const moved = [...this.refs].filter(([name, oid]) => name.startsWith("refs/heads/") && !now.has(`${oid} ${name}`));
    return [...refused, ...moved.map(([name]) => name)];
  }
}

function readGitFile(tree: string, name: string): string {
  const path = join(tree, ".git", name);
  return existsSync(path) ? readFileSync(path, "latin1") : "";
}

/** Another run may be using the file, so it is replaced whole, and only if it differs. */
function writeOnce(path: string, text: string): void {
  if (existsSync(path) && readFileSync(path, "utf8") === text) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, text, { mode: 0o755 });
  renameSync(`${path}.${process.pid}`, path);
}
