import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import type { Bytes } from "../../text/bytes.ts";
import { decode, encode } from "../../text/bytes.ts";
import { gitQuoted } from "../../text/quoting.ts";

/** One path's new state. The path is in bytes, as git gave it. */
export interface Change {
  path: string;
  mode: string;
  oid: string;
}

/** The same, with the blob and the mode that the path had before. */
export interface Difference extends Change {
  before: string;
  modeBefore: string;
}

export const Mode = { deleted: "000000", link: "120000", repository: "160000" } as const;

/** Reads the output of a diff run with `--raw -z --no-renames`, in which a rename is a change at both ends. */
export function parseChanges(raw: string): Difference[] {
  const entries = raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g);
  return [...entries].map(([, modeBefore = "", mode = "", before = "", oid = "", path = ""]) => ({
    path,
    mode,
    oid,
    before,
    modeBefore,
  }));
}

const SCRATCH_REF = "refs/domestique-scratch";

/** Writes a commit with one process and no checkout, index or hook. It moves no ref. */
export async function writeCommit(
  repo: Repository,
  parent: string,
  changes: Change[],
  message: string,
): Promise<string> {
  const body = encode(`${message.replaceAll("\0", "")}\n`);
  const committer = `domestique <domestique@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
  const lines = [
    `commit ${SCRATCH_REF}\nmark :1\ncommitter ${committer}\ndata ${body.length}\n${body}`,
    ...(parent ? [`from ${parent}`] : []),
    // Deletions go first, since a file may give way to a folder of its name, or a folder to a file.
    ...changes.filter(({ mode }) => mode === Mode.deleted).map(({ path }) => `D ${gitQuoted(path)}`),
    ...changes.filter(({ mode }) => mode !== Mode.deleted).map((it) => `M ${it.mode} ${it.oid} ${gitQuoted(it.path)}`),
    `\nget-mark :1\nreset ${SCRATCH_REF}\n\ndone\n`,
  ];
  const options = { input: lines.join("\n"), encoding: "latin1" } as const;
  return (await gitAsync(repo.top, ["fast-import", "--quiet", "--done"], options)).trim();
}

/** `parent` with some changes, as a commit that no branch holds. */
export async function commitOf(repo: Repository, parent: string, changes: Change[]): Promise<string> {
  return changes.length === 0 ? parent : writeCommit(repo, parent, changes, "Task result");
}

/** Stands for the parent of a repository's first commit. */
export function emptyCommit(repo: Repository): Promise<string> {
  return writeCommit(repo, "", [], "No files");
}

export async function storeBlob({ top }: Repository, input: Bytes): Promise<string> {
  return (await gitAsync(top, ["hash-object", "-w", "--stdin"], { input, encoding: "latin1" })).trim();
}

/** The content of each blob, by its id, from one process. */
export async function readBlobs({ top }: Repository, oids: string[]): Promise<Map<string, Bytes>> {
  const input = oids.map((oid) => `${oid}\n`).join("");
  const output = input && (await gitAsync(top, ["cat-file", "--batch=%(objectsize)"], { input, encoding: "latin1" }));
  let at = 0;
  return new Map(
    oids.map((oid) => {
      const start = output.indexOf("\n", at) + 1;
      at = start + Number(output.slice(at, start)) + 1;
      return [oid, output.slice(start, at - 1)];
    }),
  );
}

/** An ordinary file of a commit, with its content. Undefined if the commit has none at `path`. */
export async function fileAt(
  repo: Repository,
  commit: string,
  path: string,
): Promise<(Change & { text: Bytes }) | undefined> {
  const entry = await gitAsync(repo.top, ["--literal-pathspecs", "ls-tree", commit, "--", path]);
  const [mode = "", , oid = ""] = entry.split(/\s/);
  if (!mode.startsWith("100")) return undefined;
  return { path: encode(path), mode, oid, text: (await readBlobs(repo, [oid])).get(oid) ?? "" };
}

export function pathsIn(entries: { path: Bytes }[]): string[] {
  return entries.map(({ path }) => decode(path));
}

export async function changesBetween(repo: Repository, from: string, to: string): Promise<Difference[]> {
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

export function messageOf({ top }: Repository, commit: string): Promise<string> {
  return gitAsync(top, ["log", "-1", "--format=format:%B", commit]);
}

export async function hasSameFiles(repo: Repository, a: string, b: string): Promise<boolean> {
  return (await changesBetween(repo, a, b)).length === 0;
}
