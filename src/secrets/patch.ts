// Reads the lines that a unified diff adds.

/** Lines that a diff adds one after another. */
export interface AddedLines {
  path: string;
  /** The number of the first in the new file. */
  line: number;
  text: string;
}

/** Options of `git diff` and `git log`, in full, so that no setting or attribute of the user's can hide a change. */
export const PLAIN_PATCH = [
  ...["--patch", "--unified=0", "--inter-hunk-context=0", "--text", "--no-color", "--no-ext-diff", "--no-textconv"],
  ...["--no-relative", "--src-prefix=a/", "--dst-prefix=b/", "--submodule=short"],
];

/** A path as git prints it: in quotes, with C's escapes, if it has unusual characters. */
export function unquotePath(printed: string): string {
  if (!printed.startsWith('"')) return printed;
  const bytes = Buffer.from(printed.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : ({ t: "\t", n: "\n", r: "\r" }[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}

/** The path in a line such as `+++ b/src/app.ts`. */
export function pathInHeader(line: string): string {
  return unquotePath(line.slice("+++ ".length).replace(/\t.*|\r$/, "")).replace(/^b\//, "");
}

/** Takes a diff line by line, so that a long history need not be in memory at once. */
export class PatchReader {
  private path = "";
  /** What starts an added line. A merge has a column for each parent, and adds only what none of them had. */
  private marker = "+";
  /** The number of the next line of the new file, and how many more of them this hunk has. */
  private line = 0;
  private remaining = 0;
  private added: string[] = [];

  constructor(private readonly visit: (added: AddedLines) => void) {}

  /** Returns false for a line that is outside every hunk, such as a header. */
  read(text: string): boolean {
    if (this.remaining > 0 && /^[ +\\-]|^$/.test(text)) {
      const columns = text.slice(0, this.marker.length);
      if (columns.includes("-") || text.startsWith("\\")) return true;
      if (columns === this.marker) this.added.push(text.slice(columns.length));
      else this.flush();
      this.line++;
      if (--this.remaining === 0) this.flush();
      return true;
    }
    this.flush();
    this.remaining = 0;
    if (text.startsWith("+++ ")) this.path = pathInHeader(text);
    else if (text.startsWith("@@")) {
      const [, parents = "", start, count = "1"] = /^@(@+) [^+]*\+(\d+)(?:,(\d+))?/.exec(text) ?? [];
      this.marker = "+".repeat(parents.length);
      this.line = Number(start);
      // Git miscounts the lines of a merge's hunks. They end at the next header.
      this.remaining = parents.length > 1 ? Number.POSITIVE_INFINITY : Number(count);
    }
    return false;
  }

  flush(): void {
    if (this.added.length === 0) return;
    this.visit({ path: this.path, line: this.line - this.added.length, text: this.added.join("\n") });
    this.added = [];
  }
}
