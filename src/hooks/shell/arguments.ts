// Reading a program's arguments. `takingValue` lists, with spaces between, its options that are followed by a value.

/** The arguments from the first one that is no option. */
export function afterOptions(args: string[], takingValue = ""): string[] {
  let at = 0;
  while (args[at]?.startsWith("-")) at += takingValue.split(" ").includes(args[at] ?? "") ? 2 : 1;
  return args.slice(at);
}

/** The options and the operands, without the options' values. So `-m --help` asks for no help. */
export function splitArguments(args: string[], takingValue = ""): { options: string[]; operands: string[] } {
  const options: string[] = [];
  const operands: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    if (arg === "--") return { options: [...options, arg], operands: [...operands, ...args.slice(at + 1)] };
    if (arg.startsWith("-")) options.push(arg);
    else if (arg !== "") operands.push(arg);
    if (takingValue.split(" ").includes(arg)) at++;
  }
  return { options, operands };
}

export function operandsOf(args: string[], takingValue = ""): string[] {
  return splitArguments(args, takingValue).operands;
}

/** The value of the first of these options, written as `-t x` or `--target=x`. */
export function valueAfter(args: string[], ...names: string[]): string | undefined {
  const at = args.findIndex((arg) => names.includes(arg));
  if (at >= 0) return args[at + 1];
  return args.find((arg) => names.some((name) => arg.startsWith(`${name}=`)))?.replace(/^[^=]*=/, "");
}

/** Whether any of these options is given. A short one may be in a group, as `-f` is in `-fd`. */
export function hasOption(options: string[], ...names: string[]): boolean {
  const matches = (option: string, name: string): boolean =>
    /^-\w$/.test(name) && /^-[a-z]+$/i.test(option) ? option.includes(name.slice(1)) : option.split("=")[0] === name;
  return options.some((option) => names.some((name) => matches(option, name)));
}
