import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { encode } from "../../text/bytes.ts";
import { gitQuoted } from "../../text/quoting.ts";
import { linesOf } from "./repo.ts";

/** One path's new state. The path is in bytes, as git gave it. */
export interface Change {
  path: string;
  mode: string;
  oid: string;
}

export const Mode = { deleted: "000000", link: "120000", repository: "160000" } as const;

interface CommitDraft {
  message: string;
  changes: Change[];
}

/** Reads the output of a diff run with `--raw -z --no-renames`, in which a rename is a change at both ends. */
export function parseChanges(raw: string): Change[] {
  const entries = raw.matchAll(/:\d+ (\d+) \w+ (\w+) \w+\0([^\0]+)\0/g);
  return [...entries].map(([, mode = "", oid = "", path = ""]) => ({ path, mode, oid }));
}

function engineIdentity(): string {
  return `domestique <domestique@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
}

const SCRATCH_REF = "refs/domestique-scratch";

/** Writes a line of commits on `parent` with one process and no checkout, index or hook. It moves no ref. */
export async function writeCommits(repo: Repository, parent: string, drafts: CommitDraft[]): Promise<string[]> {
  const commits = drafts.flatMap(({ message, changes }, index) => {
    const body = encode(`${message.replaceAll("\0", "")}\n`);
    return [
      ...[`commit ${SCRATCH_REF}`, `mark :${index + 1}`, `committer ${engineIdentity()}`, `data ${body.length}`, body],
      ...(index === 0 ? [`from ${parent}`] : []),
      // Deletions go first, since a file may give way to a folder of its name, or a folder to a file.
      ...changes.filter(({ mode }) => mode === Mode.deleted).map(({ path }) => `D ${gitQuoted(path)}`),
      ...changes
        .filter(({ mode }) => mode !== Mode.deleted)
        .map((it) => `M ${it.mode} ${it.oid} ${gitQuoted(it.path)}`),
      ...["", `get-mark :${index + 1}`],
    ];
  });
  const input = [...commits, `reset ${SCRATCH_REF}`, "", "done", ""].join("\n");
  // Left as a pack, since unpacking takes a second process.
  const unpack = drafts.length > 1 ? ["-c", "fastimport.unpackLimit=0"] : [];
  return linesOf(
    await gitAsync(repo.top, [...unpack, "fast-import", "--quiet", "--done"], { input, encoding: "latin1" }),
  );
}

/** `parent` with some changes, as a commit that no branch holds. */
export async function commitOf(repo: Repository, parent: string, ...steps: Change[][]): Promise<string> {
  const drafts = steps.filter((changes) => changes.length > 0).map((changes) => ({ message: "Task result", changes }));
  return drafts.length === 0 ? parent : ((await writeCommits(repo, parent, drafts)).at(-1) as string);
}

export async function changesBetween(repo: Repository, from: string, to: string): Promise<Change[]> {
  return from === to
    ? []
    : parseChanges(
        await gitAsync(repo.top, ["diff-tree", "-r", "--raw", "-z", "--no-renames", from, to], { encoding: "latin1" }),
      );
}

/** A path that one set of changes needs as a file and the other touches, or uses as a folder. */
export function collision(a: Change[], b: Change[]): string | undefined {
  const within = (inner: Change[], outer: Change[]): string | undefined => {
    const paths = new Set(outer.map(({ path }) => path));
    return inner.flatMap(({ path }) => [path, ...foldersOf(path)]).find((path) => paths.has(path));
  };
  return within(a, b) ?? within(b, a);
}

/** `a` and `a/b`, for `a/b/c`. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
