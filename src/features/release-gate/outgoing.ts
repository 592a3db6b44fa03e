// Streams all that a set of commits adds, so that memory does not grow with the history.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { UserError } from "../../platform/errors.ts";

/** A line of a commit's message, a file that a commit writes, or a line that it adds to one. */
export type Addition =
  | { kind: "message"; commit: string; line: number; text: string }
  | { kind: "file"; commit: string; path: string }
  | { kind: "line"; commit: string; path: string; line: number; text: string };

/** Spelled out in full, so that no setting or attribute of the user's can hide a change. */
const LOG = [
  "--no-replace-objects -c core.quotePath=false log --stdin --patch --cc --root --unified=0 --inter-hunk-context=0 --text",
  "--no-color --no-ext-diff --no-textconv --no-renames --no-relative --no-notes --no-show-signature --no-prefix",
  "--submodule=short --encoding=UTF-8 --format=commit%x20%h%n%w(0,1,1)%B",
].flatMap((part) => part.split(" "));

class LogReader {
  private commit = "";
  private path = "";
  private line = 0;
  private place: "message" | "header" | "hunk" = "message";
  /** What starts an added line. A merge has a column for each parent, and adds only what none of them had. */
  private added = "+";

  read(text: string): Addition | undefined {
    const { commit, path, added } = this;
    if (text.startsWith("commit ")) {
      Object.assign(this, { commit: text.slice("commit ".length), line: 0, place: "message" });
    } else if (text.startsWith("diff --")) {
      const names = text.replace(/^diff --\w+ /, "");
      this.path = (text.startsWith("diff --git") ? names.slice(0, names.length >> 1) : names).replace(/^"(.*)"$/, "$1");
      this.place = "header";
    } else if (this.place === "header" && /^index .*\.\.0*[1-9a-f]/.test(text)) {
      return { kind: "file", commit, path };
    } else if (text.startsWith("@@")) {
      const [, marks = "", start] = /^@(@+) [^+]*\+(\d+)/.exec(text) ?? [];
      Object.assign(this, { added: "+".repeat(marks.length), line: Number(start) - 1, place: "hunk" });
    } else if (this.place === "message") {
      return { kind: "message", commit, line: ++this.line, text: text.slice(1) };
    } else if (this.place === "hunk" && /^[ +]+$/.test(text.slice(0, added.length))) {
      this.line++;
      // Without its zero bytes, UTF-16 text reads as plain text.
      const content = text.slice(added.length).replaceAll("\0", "");
      if (text.startsWith(added)) return { kind: "line", commit, path, line: this.line, text: content };
    }
    return undefined;
  }
}

export async function readAdditions(
  top: string,
  revisions: string[],
  visit: (addition: Addition) => void,
): Promise<void> {
  const child = spawn("git", LOG, { cwd: top });
  const ended = Promise.all([once(child, "close"), text(child.stderr)]);
  child.stdin.on("error", () => {}).end(revisions.map((revision) => `${revision}\n`).join(""));
  const reader = new LogReader();
  let partial = "";
  for await (const chunk of child.stdout.setEncoding("utf8")) {
    const lines: string[] = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) {
      const addition = reader.read(line);
      if (addition) visit(addition);
    }
  }
  const [[status], complaint] = await ended;
  if (status !== 0)
    throw new UserError(`The outgoing commits could not be read, so nothing was pushed: ${complaint.trim()}`);
}
