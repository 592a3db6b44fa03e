// The one template language, for installed prompts and for the engine's briefs. See docs/packs.md.

/** A template that is not well formed, or that uses a name which is not defined. */
export class TemplateError extends Error {
  constructor(
    message: string,
    /** Counted from 1, within the template. */
    readonly line: number,
  ) {
    super(message);
  }
}

/** What the names in a template stand for. Undefined means that the name is unknown. */
export interface TemplateScope {
  /** Whether a word after `only` or `else` is true. */
  holds(word: string): boolean | undefined;
  /** The text for `{{name}}` or `{{name argument}}`. */
  value(name: string, argument?: string): string | undefined;
}

const DIRECTIVE = /^\s*<!--\s*(only|else|\/only)(?:\s+(.*?))?\s*-->\s*$/i;
const DIRECTIVE_IN_TEXT = /(?<!`)<!--\s*(?:only [a-z -]+|\/only|include [\w/-]+)\s*-->/;
/** `${{ … }}` belongs to GitHub Actions, and `\{{` is the way to write two braces. */
const PLACEHOLDER = /\\\{\{|(?<!\$)\{\{ *(\w+)(?: +([\w-]+))? *\}\}/g;

interface Section {
  line: number;
  /** Whether the current branch is kept, and whether any branch so far was. */
  isKept: boolean;
  wasKept: boolean;
  hadPlainElse: boolean;
}

function applyDirective(open: Section[], keyword: string, words: string[], scope: TemplateScope, line: number): void {
  const truths = words.map((word) => {
    const isNegated = word.startsWith("not-");
    const truth = scope.holds(isNegated ? word.slice("not-".length) : word);
    if (truth === undefined) throw new TemplateError(`"${word}" is no client, mode or other known condition`, line);
    return truth !== isNegated;
  });
  const isTrue = truths.every(Boolean);
  if (keyword === "only") {
    if (words.length === 0) throw new TemplateError('"only" needs a client or a mode after it', line);
    open.push({ line, isKept: isTrue, wasKept: isTrue, hadPlainElse: false });
    return;
  }
  const section = open.at(-1);
  if (!section) throw new TemplateError(`"${keyword}" has no <!-- only … --> before it`, line);
  if (keyword === "/only") return void open.pop();
  if (section.hadPlainElse) throw new TemplateError('nothing can follow a plain "else" but <!-- /only -->', line);
  section.isKept = isTrue && !section.wasKept;
  section.wasKept ||= isTrue;
  section.hadPlainElse = words.length === 0;
}

function fillLine(text: string, scope: TemplateScope, line: number): string {
  const stray = DIRECTIVE_IN_TEXT.exec(text)?.[0];
  if (stray) throw new TemplateError(`${stray} has to stand on a line of its own`, line);
  return text.replace(PLACEHOLDER, (found, name?: string, argument?: string) => {
    if (name === undefined) return "{{";
    const value = scope.value(name, argument);
    if (value !== undefined) return value;
    throw new TemplateError(
      `${found} stands for nothing that is known here. To keep it as text, write \\${found}`,
      line,
    );
  });
}

/**
 * Fills a template in one pass, so that braces and comments in a value stay text. Branches that are left out are
 * checked too, which makes any one filling a check of the whole template.
 */
export function fillTemplate(template: string, scope: TemplateScope): string {
  const open: Section[] = [];
  const lines: string[] = [];
  // A line that vanishes, be it a directive or an empty value, takes the blank lines below it along.
  let skipsBlanks = false;
  for (const [index, text] of template.split("\n").entries()) {
    const [, keyword, words = ""] = DIRECTIVE.exec(text) ?? [];
    if (keyword) {
      applyDirective(open, keyword.toLowerCase(), words.split(/\s+/).filter(Boolean), scope, index + 1);
      skipsBlanks = true;
    } else if (text !== "" || !skipsBlanks) {
      const filled = fillLine(text, scope, index + 1);
      skipsBlanks = filled === "" && text !== "" && (lines.at(-1) ?? "") === "";
      if (open.every(({ isKept }) => isKept) && (filled !== "" || text === "")) lines.push(filled);
    }
  }
  const unclosed = open.at(-1);
  if (unclosed) throw new TemplateError("this section has no <!-- /only --> to end it", unclosed.line);
  return `${lines.join("\n").trimEnd()}\n`;
}
