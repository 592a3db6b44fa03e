// Scans all that a set of commits adds. It streams them, so that memory does not grow with the history.
import { gitStream } from "../git/run.ts";
import { PatchReader, PLAIN_PATCH, unquotePath } from "./patch.ts";
import type { Scanner, SecretFinding } from "./scanner.ts";

export interface CommitFinding extends SecretFinding {
  /** A commit's short id, or the name of a tag. */
  commit: string;
}

const LOG = [
  ...["--no-replace-objects", "log", "--stdin", "--root", "--cc", "--raw", "--find-renames", ...PLAIN_PATCH],
  ...["--no-notes", "--no-follow", "--encoding=UTF-8", "--format=commit %h%n%w(0,1,1)%B"],
];
/** A trailer such as `Signed-off-by:` names an author, as the commit itself does. */
const AUTHOR_TRAILER = /^[\w-]+-by: .*<.*>\s*?$/gim;

export function scanMessage(scanner: Scanner, message: string): SecretFinding[] {
  return scanner.scanText(message.replace(AUTHOR_TRAILER, ""));
}

/**
 * Visits the findings in messages, file names and added lines, and returns the number of commits. `revisions` are as
 * for `git log`, such as `^main`.
 */
export async function scanCommits(
  scanner: Scanner,
  top: string,
  revisions: string[],
  visit: (finding: CommitFinding) => void,
): Promise<number> {
  let [commit, count] = ["", 0];
  let message: string[] | undefined;
  const report = (findings: SecretFinding[]): void => {
    for (const finding of findings) visit({ ...finding, commit });
  };
  const patch = new PatchReader(({ text, path, line }) => report(scanner.scanText(text, path, line)));

  const read = (line: string): void => {
    // The format indents a message, so that no line of it can pass for anything else.
    if (message && (line === "" || line.startsWith(" "))) return void message.push(line.slice(1));
    if (message) report(scanMessage(scanner, message.join("\n")));
    message = undefined;
    if (patch.read(line)) return;
    if (line.startsWith("commit ")) [commit, message, count] = [line.slice("commit ".length), [], count + 1];
    // Such as ":100644 100644 1a2b3c4 5d6e7f8 M<tab>path". A deleted file has the status D.
    else if (/^:[^\t]* (?!D+\t)\w+\t/.test(line))
      report(scanner.scanPath(unquotePath(line.slice(line.lastIndexOf("\t") + 1))));
  };

  let partial = "";
  const onOutput = (chunk: string): void => {
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) read(line);
  };
  await gitStream(top, LOG, onOutput, { input: revisions.map((revision) => `${revision}\n`).join("") });
  read("end");
  return count;
}
