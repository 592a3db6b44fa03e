// Lists the simple commands of a shell script, each with its folder and with the variables that the script itself sets.
import { resolve } from "node:path";
import { type Command, parse, type Redirection, type SyntaxNode, type Word, type WordPart } from "unbash";
import { expandHome } from "../../platform/folders.ts";
import { printedBy, UNKNOWN } from "./output.ts";

export interface SimpleCommand {
  /** The program and its arguments. A part that only running the script would tell is `UNKNOWN`. */
  words: string[];
  folder: string;
  /** The variables set so far, those in front of this command included. */
  variables: Map<string, string>;
  /** The files that its output is redirected to. */
  outputs: string[];
  /** A here-document, or what the command before it in a pipeline prints. */
  input: string;
}

/** What a subshell inherits, and its own changes do not outlive. */
interface ShellState {
  /** The current folder, then the earlier ones, for `cd -` and `popd`. */
  folders: string[];
  variables: Map<string, string>;
}

const MAX_FOLDERS = 16;
const DECLARING = ["export", "local", "declare", "readonly"];
/** The fields of compound commands that hold more commands or words, in the order that the shell reads them. */
const CHILD_FIELDS = "word clause then elif else commands command items body expression left right operand operands";

class ScriptReader {
  readonly commands: SimpleCommand[] = [];

  constructor(private state: ShellState) {}

  private get folder(): string {
    return this.state.folders[0] ?? "/";
  }

  visit(node: SyntaxNode | undefined, input = ""): void {
    if (!node) return;
    if (node.type === "Command") this.simpleCommand(node, input);
    else if (node.type === "Word") this.valueOf(node);
    else if (node.type === "Subshell") this.inSubshell(node.body);
    else if (node.type === "Pipeline") this.pipeline(node.commands);
    else if (node.type === "Redirected") {
      this.add([], node.redirects, "");
      this.visit(node.command);
    } else if (node.type === "For") {
      // One round of the loop stands for all.
      const [first = UNKNOWN] = node.wordlist?.map((word) => this.valueOf(word)) ?? [];
      this.state.variables.set(node.name.value, first);
      this.visit(node.body);
    } else {
      const children = CHILD_FIELDS.split(" ").flatMap((field) => Reflect.get(node, field) ?? []);
      for (const child of children) if (typeof child === "object") this.visit(child);
    }
  }

  private pipeline(stages: readonly SyntaxNode[]): void {
    if (stages.length === 1) this.visit(stages[0]);
    else stages.reduce((input, stage) => this.inSubshell(stage, input), "");
  }

  /** Returns what its last command prints, as far as that is known. */
  private inSubshell(node: SyntaxNode | undefined, input = ""): string {
    const outer = this.state;
    this.state = { folders: outer.folders, variables: new Map(outer.variables) };
    const count = this.commands.length;
    this.visit(node, input);
    this.state = outer;
    const last = this.commands.length > count ? this.commands.at(-1) : undefined;
    return last ? printedBy(last) : UNKNOWN;
  }

  private simpleCommand({ name, prefix, args, redirects }: Command, input: string): void {
    const outer = this.state.variables;
    const lasts = !name || DECLARING.includes(name.value);
    if (!lasts) this.state.variables = new Map(outer);
    const words = name ? [this.valueOf(name)] : [];
    for (const part of [...prefix, ...args]) {
      if (part.type === "Word") words.push(this.valueOf(part));
      if (part.type === "Assignment")
        this.state.variables.set(part.name, part.value.type === "Word" ? this.valueOf(part.value) : UNKNOWN);
    }
    this.add(words, redirects, input);
    this.state.variables = outer;
    this.changeFolder(words);
  }

  private add(words: string[], redirects: readonly Redirection[], piped: string): void {
    const outputs: string[] = [];
    let input = piped;
    for (const redirect of redirects) {
      if (redirect.type === "HereDoc") input = this.joined(redirect.body.parts) ?? redirect.body.text;
      else if (redirect.target) {
        const target = this.valueOf(redirect.target);
        const isDescriptor = redirect.operator === ">&" && /^[\d-]+$/.test(target);
        if (redirect.type === "HereString") input = target;
        else if (redirect.operator.includes(">") && !isDescriptor) outputs.push(target);
      }
    }
    this.commands.push({ words, folder: this.folder, variables: this.state.variables, outputs, input });
  }

  private changeFolder([program, ...args]: string[]): void {
    const { folders } = this.state;
    if (program === "popd" || (program === "cd" && args[0] === "-")) {
      if (folders.length > 1) this.state.folders = folders.slice(1);
    } else if (program === "cd" || program === "pushd") {
      const named = args.find((arg) => !arg.startsWith("-")) ?? expandHome("~");
      this.state.folders = [resolve(this.folder, named), ...folders.slice(0, MAX_FOLDERS)];
    }
  }

  private valueOf(word: Word): string {
    const value = this.joined(word.parts) ?? word.value;
    return word.text.startsWith("~") ? expandHome(value) : value;
  }

  private joined(parts: readonly WordPart[] | undefined): string | undefined {
    return parts?.map((part) => this.valueOfPart(part)).join("");
  }

  private valueOfPart(part: WordPart): string {
    switch (part.type) {
      case "DoubleQuoted":
      case "LocaleString":
        return this.joined(part.parts) ?? "";
      case "SimpleExpansion":
        return this.variable(part.text.slice(1));
      case "ParameterExpansion":
        return this.variable(part.parameter);
      case "CommandExpansion":
      case "ProcessSubstitution":
        return this.inSubshell(part.script);
      case "ArithmeticExpansion":
        return UNKNOWN;
      default:
        return "value" in part ? part.value : part.text;
    }
  }

  private variable(name: string): string {
    if (name === "PWD") return this.folder;
    const inherited = name === "HOME" || name === "TMPDIR" ? process.env[name] : undefined;
    return this.state.variables.get(name) ?? inherited ?? UNKNOWN;
  }
}

/** A function's body counts as run, and so does each branch of a condition. */
export function simpleCommands(script: string, folder: string, variables = new Map<string, string>()): SimpleCommand[] {
  const reader = new ScriptReader({ folders: [folder], variables: new Map(variables) });
  reader.visit(parse(script.replaceAll("\r\n", "\n")));
  return reader.commands;
}
