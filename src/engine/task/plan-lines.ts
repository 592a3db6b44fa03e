// The lines of a task or a criterion that speak to code, and not to a model.
import { modelCatalog } from "../../packs/models.ts";
import type { Task } from "./task.ts";

/** Such as `Kind: refactor`, perhaps in bold or as an item of a list. */
function linePattern(name: string): RegExp {
  return new RegExp(
    String.raw`^[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+(?:\[.\][ \t]+)?)?[*_]*${name}[*_]*:[*_]*[ \t]*(.*\S)`,
    "gim",
  );
}

function valuesOf(name: string, prose: string): string[] {
  return [...prose.matchAll(linePattern(name))].map(([, value = ""]) => value);
}

/** Plans also say `Model: User` and `Model: app/models/user.rb`, of the code. */
const CLASS_OR_FILE = /^[A-Z][A-Za-z:]*$|\.[a-z]+$/;

function modelNamed(value: string): string | undefined {
  const name = /^`?([\w./:[\]-]+?)`?\.?$/.exec(value)?.[1] ?? "";
  const known = Object.values(modelCatalog().known).flat();
  return known.find((it) => it === name.toLowerCase()) ?? (CLASS_OR_FILE.test(name) ? undefined : name || undefined);
}

/** Only the user chooses a model. */
export function withoutModel(text: string): string {
  return text.replace(linePattern("Model"), (line, value) => (modelNamed(value) ? "" : line));
}

/** `Verify:` counts only with a command in backticks and nothing more, since other tools' plans put prose there. */
export function planLinesIn(text: string): Pick<Task, "verify" | "isRefactor" | "model"> {
  const prose = text
    .replaceAll("\u00a0", " ")
    .replace(/^[ \t]*(`{3,}|~{3,})[^`\n]*\n.*?(?:^[ \t]*\1|(?![\s\S]))|<!--.*?-->/gms, "")
    .replace(/(?<=\S) +(?=Verify: *`)/g, "\n");
  const verify = valuesOf("Verify", prose).flatMap((value) => /^(`+) ?((?:(?!\1).)+?) ?\1\.?$/.exec(value)?.[2] ?? []);
  return {
    verify: verify.length > 0 ? verify : undefined,
    isRefactor: valuesOf("Kind", prose).some((value) => /^`?refactor(?:ing)?\b/i.test(value)) || undefined,
    model: valuesOf("Model", prose).map(modelNamed).find(Boolean),
  };
}
