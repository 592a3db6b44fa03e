// Splits a shell script into its simple commands. It expands nothing: `$x` stays `$x`.

/** A subshell starts in its parent's folder, and a `cd` in it ends with it. */
export interface Shell {
  parent?: Shell;
}

export interface SimpleCommand {
  shell: Shell;
  words: string[];
  /** The targets of output redirections. */
  outputs: string[];
  /** Here-documents and here-strings. */
  input: string;
}

const OPERATOR = /<<<|<<-?|[<>]&[\d-]+|&?>>?[|&]?|<[&>]?|[;&|\n()`]/y;
const PLAIN = /[^ \t\r\n;&|<>()`'"\\$]+/y;
const BLANK = /(?:[ \t\r]|\\\r?\n)+|#.*|\d+(?=[<>])/y;
const SINGLE_QUOTED = /'[^']*'?|\$'(?:[^'\\]|\\.)*'?/sy;
const EXPANDING_TEXT = /[^"\\$`]+/y;

class Splitter {
  private at = 0;

  constructor(
    private readonly script: string,
    private readonly found: SimpleCommand[],
    private shell?: Shell,
  ) {}

  private eat(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const text = pattern.exec(this.script)?.[0];
    this.at += text?.length ?? 0;
    return text;
  }

  /** Reads commands up to `closer`, or to the end. */
  commands(closer?: string): void {
    const shell = { parent: this.shell };
    this.shell = shell;
    let command: SimpleCommand = { shell, words: [], outputs: [], input: "" };
    const documents: { command: SimpleCommand; end: string; expands: boolean }[] = [];
    while (this.at < this.script.length) {
      if (this.eat(BLANK)) continue;
      const operator = this.eat(OPERATOR);
      if (operator === undefined) command.words.push(this.word(closer));
      else if (operator === closer) break;
      else if (operator === "`") this.commands("`");
      else if (operator.includes("<") || operator.includes(">")) {
        if (/&[\d-]/.test(operator)) continue;
        this.eat(/[ \t]*/y);
        const start = this.at;
        const target = this.word(closer);
        if (operator === "<<<") command.input += target;
        else if (operator.startsWith("<<"))
          documents.push({ command, end: target, expands: this.at - start === target.length });
        else if (operator.includes(">") && target) command.outputs.push(target);
      } else {
        this.found.push(command);
        command = { shell, words: [], outputs: [], input: "" };
        if (operator === "(") this.commands(")");
        if (operator !== "\n") continue;
        for (const { command, end, expands } of documents.splice(0)) command.input += this.document(end, expands);
      }
    }
    this.found.push(command);
    this.shell = shell.parent;
  }

  private document(end: string, expands: boolean): string {
    let body = "";
    for (let line = this.eat(/[^\n]*\n?/y); line && line.trim() !== end; line = this.eat(/[^\n]*\n?/y)) body += line;
    if (expands) new Splitter(body, this.found, this.shell).expanding();
    return body;
  }

  private word(closer?: string): string {
    let word = "";
    for (;;) {
      const next = this.script[this.at];
      const quoted = (next === "'" || next === "$") && this.eat(SINGLE_QUOTED);
      if (quoted) word += quoted.replace(/^\$?'|'$/g, "");
      else if (next === '"' && this.eat(/"/y)) word += this.expanding('"');
      else if (next === "\\" || next === "$" || (next === "`" && closer !== "`")) word += this.special();
      else {
        const plain = this.eat(PLAIN);
        if (!plain) return word;
        word += plain;
      }
    }
  }

  /** Text in which only substitutions and escapes mean anything. */
  private expanding(closer?: string): string {
    let text = "";
    while (this.at < this.script.length && this.script[this.at] !== closer)
      text += this.eat(EXPANDING_TEXT) ?? this.eat(/\\[^$`"\\\n]/y) ?? this.special();
    this.at++;
    return text;
  }

  /** Reads an escape or a substitution. A substitution's commands run too, and what it gives is unknown. */
  private special(): string {
    const escaped = this.eat(/\\.?/sy);
    if (escaped) return escaped.slice(1).replace("\n", "");
    if (this.eat(/\$\(\([^()]*\)\)/y)) return "$";
    const opener = this.eat(/\$\(|`/y);
    if (!opener) return this.script[this.at++] ?? "";
    this.commands(opener === "`" ? "`" : ")");
    return "$";
  }
}

export function splitCommands(script: string): SimpleCommand[] {
  const found: SimpleCommand[] = [];
  new Splitter(script, found).commands();
  return found;
}
