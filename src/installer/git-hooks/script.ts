// Adds our block to a hook's script, beside the user's own lines, and takes it out again.
import { basename, relative } from "node:path";
import { isWithin } from "../../platform/files.ts";
import type { Bytes } from "../../text/bytes.ts";
import { bodyWithoutNotes, CREATED, withHashBlock } from "../../text/hash-block.ts";
import { type Block, HASH_MARKERS, renderBlock, scan } from "../../text/markers.ts";
import type { Draft } from "../plan/draft.ts";
import type { Write } from "../plan/plan.ts";
import { type Clone, isInWorkTree } from "./clone.ts";

export const SHEBANG = "#!/bin/sh\n";
const SHELL_SHEBANG = /^#!.*\b(?:ba|da|z|k|a)?sh\b.*\n/;
/** One script may serve every hook, as overcommit's does, and then fails under another name. */
const READS_OWN_NAME = /basename\W+(?:0|PROGRAM_NAME|__file__|__filename|sys\.argv|process\.argv)/i;
/** The name that a hook takes when it cannot hold our block, and runs after it. Node would refuse a new extension. */
const SET_ASIDE_SUFFIX = "-before-domestique";
const CHAIN = `if [ -x "$0${SET_ASIDE_SUFFIX}" ]; then exec "$0${SET_ASIDE_SUFFIX}" "$@"; fi\n`;
const CREATED_FOLDER = "# domestique created this folder.\n";

/** A hook's script in the draft. It need not exist. */
export class HookScript {
  /** From the install's folder. */
  readonly path: string;

  /** `isQuiet` keeps a script out of the run's summary. */
  constructor(
    private readonly draft: Draft,
    private readonly clone: Clone,
    private readonly absolute: string,
    private readonly isQuiet = false,
  ) {
    this.path = relative(clone.root, absolute);
  }

  get text(): Bytes | undefined {
    return this.draft.read(this.path);
  }

  get block(): Block | undefined {
    return scan(this.text ?? "", HASH_MARKERS).block;
  }

  /** Whether the script is one that we create, and so stands where another tool may want its own. */
  get isOurs(): boolean {
    return this.text === undefined || (this.block?.body.includes(CREATED) ?? false);
  }

  get isInWorkTree(): boolean {
    return isInWorkTree(this.clone, this.draft.view.stat(this.path).real);
  }

  /** Gives our block this body, or returns why it cannot. husky runs a script even if it is not executable. */
  setBlock(body: Bytes, { needsExecutable = true } = {}): string | undefined {
    const { path, text } = this;
    const { real, refusal, isFolder, isLink, mode = 0o755 } = this.draft.view.stat(path);
    const { block, problem } = scan(text ?? "", HASH_MARKERS);
    if (problem) return `${path}: ${problem}; correct or delete our block`;
    if (refusal || isFolder) return `${path}: ${refusal ?? "it is a directory"}`;
    const isInRepository = [this.clone.top, this.clone.commonDir].some((folder) => isWithin(real, folder));
    if (!isInRepository || (isLink && basename(real) !== basename(path)))
      return `${path} is a link to a script that has other uses`;

    const created = SHEBANG + renderBlock(CREATED + body, HASH_MARKERS, "\n");
    if (text === undefined) return this.write(created, { mode: 0o755 });
    if (block) {
      const kept = (block.body.includes(CREATED_FOLDER) ? CREATED_FOLDER : "") + body;
      return this.write(kept === bodyWithoutNotes(block) ? text : withHashBlock(text, block, kept));
    }
    const shebang = SHELL_SHEBANG.exec(text)?.[0] ?? "";
    const isShell = !text.includes("\0") && (shebang !== "" || !text.startsWith("#!"));
    // The block goes first, since the user's own lines may end in `exit` or `exec`.
    if (isShell && (mode & 0o100 || !needsExecutable))
      return this.write(shebang + renderBlock(body, HASH_MARKERS, "\n") + text.slice(shebang.length), { mode });

    // Git skips a hook that is not executable. Set aside with its mode, it stays off.
    const aside = this.setAside();
    if (isLink || READS_OWN_NAME.test(text) || this.isInWorkTree || aside.text !== undefined)
      return `${path} is not an executable shell script`;
    aside.write(text, { mode });
    return this.write(created + CHAIN, { mode: 0o755 });
  }

  /** Takes out our block, and the script too if nothing of the user's is left in it. */
  removeBlock(): void {
    const { text, block } = this;
    if (text === undefined || !block) return;
    const rest = text.slice(0, block.start) + text.slice(block.end);
    const aside = this.setAside();
    if (!this.isOurs || rest.replaceAll("\r", "").replace(CHAIN, "") !== SHEBANG) this.write(rest);
    else if (aside.text === undefined) this.write(undefined, { prunesFolder: block.body.includes(CREATED_FOLDER) });
    else {
      this.write(aside.text, { mode: this.draft.view.stat(aside.path).mode });
      aside.write(undefined);
    }
  }

  /** Undefined content deletes the script. */
  write(content: Bytes | undefined, details: Pick<Write, "mode" | "prunesFolder"> = {}): undefined {
    const { path, text } = this;
    if (content === text) return;
    this.draft.write(path, content, { local: true, state: this.isQuiet, ...details });
    const action = content === undefined ? "removed" : text === undefined ? "created" : "updated";
    if (!this.isQuiet) this.draft.changes.push({ path, action, note: "git hook", local: true });
  }

  private setAside(): HookScript {
    return new HookScript(this.draft, this.clone, this.absolute + SET_ASIDE_SUFFIX);
  }
}
