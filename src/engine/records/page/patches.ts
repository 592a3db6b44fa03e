// Reads the diffs of any number of commits from one git process.
import { parsePatch } from "diff";
import type { FileDiff } from "../../../agents/review/diff.ts";
import type { Repository } from "../../../git/repository.ts";
import { gitAsync, gitStream } from "../../../git/run.ts";

/** The diff of a file that is longer than either is counted, and not kept. */
const MAX_FILE_LINES = 2000;
const MAX_FILE_LENGTH = 200_000;
const COMMIT_ID = /^[\da-f]{40,64}$/;

export interface CommitFile extends Pick<FileDiff, "path" | "status" | "patch"> {
  oldPath: string;
  added: number;
  removed: number;
}

/** One file's part of a diff, as it arrives. */
class FileReader {
  private readonly header: string[] = [];
  private readonly body: string[] = [];
  private length = 0;
  private added = 0;
  private removed = 0;

  private get isTooLong(): boolean {
    return this.body.length > MAX_FILE_LINES || this.length > MAX_FILE_LENGTH;
  }

  read(line: string): void {
    if (this.body.length === 0 && !line.startsWith("@@")) return void this.header.push(line);
    if (line[0] === "+") this.added++;
    if (line[0] === "-") this.removed++;
    if (!this.isTooLong) this.body.push(line);
    this.length += line.length;
  }

  file(): CommitFile {
    const { added, removed } = this;
    // Without its hunks, the header ends before the `---` line.
    const [header] = parsePatch(this.header.filter((line) => !/^(?:---|\+\+\+) /.test(line)).join("\n"));
    const { oldFileName = "", newFileName = "", oldMode, newMode, isBinary, isCreate, isDelete } = header ?? {};
    const [oldPath, path] = [oldFileName.slice("a/".length), newFileName.slice("b/".length)];
    const status = [
      isCreate && "added",
      isDelete && "deleted",
      oldPath !== path && `renamed from ${oldPath}`,
      oldMode && newMode && `mode ${oldMode} → ${newMode}`,
      isBinary && "binary",
    ];
    const patch = this.isTooLong ? undefined : this.body.join("\n");
    return { path, oldPath, status: status.filter(Boolean).join(", "), added, removed, patch };
  }
}

/** The commit of each revision. A ref that is gone has a line that is no commit's id. */
async function resolved({ top }: Repository, revisions: string[]): Promise<string[]> {
  if (!revisions.some((revision) => revision.startsWith("refs/"))) return revisions;
  const input = `${revisions.join("\n")}\n`;
  return (await gitAsync(top, ["cat-file", "--batch-check=%(objectname)"], { input })).split("\n");
}

/** What each commit or ref changes in its parent. One that git no longer has is left out. */
export async function readPatches(repo: Repository, revisions: string[]): Promise<Map<string, CommitFile[]>> {
  if (revisions.length === 0) return new Map();
  const commits = await resolved(repo, revisions);
  const readers = new Map<string, FileReader[]>();
  let [current, unfinished]: [FileReader[], string] = [[], ""];
  const onOutput = (text: string): void => {
    const lines = (unfinished + text).split("\n");
    unfinished = (lines.pop() as string).slice(0, MAX_FILE_LENGTH + 1);
    for (const line of lines) {
      if (isCommitId(line)) {
        current = [];
        readers.set(line, current);
        continue;
      }
      if (line.startsWith("diff --git ")) current.push(new FileReader());
      current.at(-1)?.read(line);
    }
  };
  const input = `${[...new Set(commits.filter(isCommitId))].join("\n")}\n`;
  const args = ["-c", "diff.suppressBlankEmpty=false", "diff-tree", "--stdin", "--always", "--root", "-r", "-M", "-p"];
  // A partial clone would otherwise go to the network for a commit that is gone.
  await gitStream(repo.top, args, onOutput, { input, env: { GIT_NO_LAZY_FETCH: "1" } });
  return new Map(
    revisions.flatMap((revision, at) => {
      const files = readers.get(commits[at] as string)?.map((reader) => reader.file());
      return files ? [[revision, files]] : [];
    }),
  );
}

function isCommitId(text: string): boolean {
  return COMMIT_ID.test(text);
}
