// Answers what a Seatbelt profile allows, where there is no Mac to ask. It knows only the filters that we write.

function parse(text) {
  const stack = [[]];
  for (const [token] of text.matchAll(/[()]|#?"[^"]*"|[^\s()]+/g)) {
    if (token === "(") stack.push([]);
    else if (token === ")") stack.at(-2).push(stack.pop());
    else stack.at(-1).push(token.replace(/^#?"|"$/g, ""));
  }
  if (stack.length !== 1) throw new Error("The profile's brackets do not match");
  return stack[0];
}

function matches([filter, ...args], subject, parameters) {
  const value = args[0][0] === "param" ? parameters[args[0][1]] : args[0];
  const { path = "" } = subject;
  if (filter === "subpath") return `${path}/`.startsWith(`${value}/`);
  if (filter === "literal") return path === value;
  if (filter === "regex") return new RegExp(value).test(path);
  if (["vnode-type", "target", "global-name"].includes(filter)) return subject[filter] === value;
  if (value === "unix-socket") return matches(args[1], subject, parameters);
  if (value === "ip")
    return (
      subject.host !== undefined && ["*:*", `${subject.host}:*`, `${subject.host}:${subject.port}`].includes(args[1])
    );
  throw new Error(`Unknown filter ${filter}`);
}

/** From the arguments of `sandbox-exec`, a function such as `allows("file-read-data", { path })`. */
export function profileIn([, , profile, ...definitions]) {
  const parameters = Object.fromEntries(definitions.map((text) => text.split(/=(.*)/s)));
  const rules = parse(profile).map(([action, ...rest]) => ({
    action,
    operations: rest.filter((part) => !Array.isArray(part)),
    filters: rest.filter(Array.isArray),
  }));
  return (operation, subject) => {
    // The last rule that matches wins, but one for the very operation beats any for its family.
    for (const name of [operation, operation.replace(/^(file-\w+).*/, "$1*"), "default"]) {
      const rule = rules.findLast(
        ({ operations, filters }) =>
          operations.includes(name) && (filters.length === 0 || filters.some((it) => matches(it, subject, parameters))),
      );
      if (rule) return rule.action === "allow";
    }
  };
}
