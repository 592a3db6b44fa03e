// The lines of a task or a criterion that speak to code, and not to a model.
import type { Task } from "./task.ts";

/** Such as `Kind: refactor`, perhaps in bold or as an item of a list. */
function valuesOf(name: string, prose: string): string[] {
  const line = new RegExp(
    String.raw`^[ \t]*(?:[-*+][ \t]+(?:\[.\][ \t]+)?)?[*_]*${name}[*_]*:[*_]*[ \t]*(.*\S)`,
    "gim",
  );
  return [...prose.matchAll(line)].map(([, value = ""]) => value);
}

/** `Verify:` counts only with a command in backticks and nothing more, since other tools' plans put prose there. */
export function planLinesIn(text: string): Pick<Task, "verify" | "isRefactor" | "model"> {
  const prose = text
    .replace(/^[ \t]*(`{3,}|~{3,})[^`\n]*\n.*?(?:^[ \t]*\1|(?![\s\S]))|<!--.*?-->/gms, "")
    .replace(/(?<=\S) +(?=Verify: *`)/g, "\n");
  const verify = valuesOf("Verify", prose).flatMap((value) => /^(`+) ?((?:(?!\1).)+?) ?\1\.?$/.exec(value)?.[2] ?? []);
  return {
    verify: verify.length > 0 ? verify : undefined,
    isRefactor: valuesOf("Kind", prose).some((value) => /^`?refactor(?:ing)?\b/i.test(value)) || undefined,
    model: valuesOf("Model", prose)
      .map((value) => /^`?([\w./:[\]-]+)`?$/.exec(value)?.[1])
      .find(Boolean),
  };
}
