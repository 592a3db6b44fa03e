import { execa } from "execa";
import * as z from "zod";
import { UserError } from "../../platform/errors.ts";

const words = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

const beadSchema = z.object({
  id: z.string(),
  title: words,
  description: words,
  design: words,
  acceptance_criteria: words,
  notes: words,
  status: words,
  issue_type: words,
  assignee: words,
  /** Only `show` gives these fields. */
  dependencies: z.array(z.object({ dependency_type: words, status: words })).nullish(),
});

export type Bead = z.output<typeof beadSchema>;

export const isClosed = ({ status }: { status: string }): boolean => status === "closed";
export const isEpic = ({ issue_type }: Bead): boolean => issue_type === "epic";

export function isBlocked({ dependencies }: Bead): boolean {
  return (dependencies ?? []).some((other) => other.dependency_type === "blocks" && !isClosed(other));
}

const MAX_TITLE = 120;
const NO_LIMIT = ["-n", "0"];

/** bd's own error, without its standing advice to run `bd init`, which would commit whatever is staged. */
function complaint(stderr: string, stdout: string): string {
  const fromJson = /"error":\s*"((?:[^"\\]|\\.)*)"/.exec(stdout)?.[1];
  return (
    fromJson ??
    `${stderr}\n${stdout}`
      .replace(/^.*beads\.role.*\n?/gm, "")
      .replace(/['`]bd init['`]/g, "`domestique --with-beads`")
      .trim()
  );
}

/** The beads of the project in `folder`, through `bd` commands that every release has. */
export class Tracker {
  constructor(private readonly folder: string) {}

  private async bd(...args: string[]): Promise<string> {
    const { failed, code, stdout, stderr, shortMessage } = await execa("bd", [...args, "--json"], {
      cwd: this.folder,
      env: { BD_NON_INTERACTIVE: "1" },
      stdin: "ignore",
      // Ctrl-C must not cut a claim or a close in half.
      detached: true,
      timeout: 120_000,
      reject: false,
    });
    if (code === "ENOENT")
      throw new UserError("`bd` is not on PATH. Install beads, or use --spec, which needs no tracker.");
    if (failed)
      throw new UserError(`bd ${args.slice(0, 2).join(" ")} failed: ${complaint(stderr, stdout) || shortMessage}`);
    return stdout;
  }

  /** Releases differ in whether they print an object, an array, or either inside an envelope. */
  private async beads(...args: string[]): Promise<Bead[]> {
    const printed = await this.bd(...args);
    try {
      const document = JSON.parse(printed || "null");
      return z.array(beadSchema).parse([(document && "data" in document ? document.data : document) ?? []].flat());
    } catch {
      throw new UserError(`bd ${args[0]} printed something other than beads: ${printed.slice(0, 200)}`);
    }
  }

  async show(id: string): Promise<Bead> {
    const [bead] = await this.beads("show", id);
    if (!bead) throw new UserError(`There is no bead ${id}. \`bd list\` shows the ids.`);
    return bead;
  }

  /** Closed ones too. */
  children(id: string): Promise<Bead[]> {
    return this.beads("list", "--parent", id, "--all", ...NO_LIMIT);
  }

  /** The children that are open and wait for nothing, most urgent first. */
  ready(id: string): Promise<Bead[]> {
    return this.beads("ready", "--parent", id, ...NO_LIMIT);
  }

  /** Returns the name that it is now held under. `--claim` refuses a bead that has an assignee, even the caller. */
  async claim({ id, assignee }: Bead): Promise<string | undefined> {
    const [claimed] = await this.beads("update", id, ...(assignee ? ["--status", "in_progress"] : ["--claim"]));
    return claimed?.assignee;
  }

  async restore(id: string, status: string, assignee: string): Promise<void> {
    await this.bd("update", id, "--status", status, "--assignee", assignee);
  }

  async close(id: string, reason: string): Promise<void> {
    await this.bd("close", id, "--reason", reason);
  }

  /** Files side work outside any epic, unless an open bead has that title. Returns a bead for each title. */
  async file(texts: string[], foundIn: string): Promise<Bead[]> {
    // A leading dash would make it a flag, and bd counts a title's length in bytes.
    const byTitle = new Map(texts.map((text) => [[...text.replace(/^[\s-]+/, "")].slice(0, MAX_TITLE).join(""), text]));
    byTitle.delete("");
    const open = byTitle.size > 0 ? await this.beads("list", ...NO_LIMIT) : [];
    const filed: Bead[] = [];
    for (const [title, text] of byTitle) {
      const details = ["-d", `Found during ${foundIn}: ${text}`, "--deps", `discovered-from:${foundIn}`];
      const known = open.find((bead) => bead.title === title);
      filed.push(...(known ? [known] : await this.beads("create", title, "-t", "task", "-p", "2", ...details)));
    }
    return filed;
  }
}
