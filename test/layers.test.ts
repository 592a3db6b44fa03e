import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT } from "./support/sandbox.ts";

const SRC = join(PROJECT, "src");
const table = /^## Layout$.*?^## /ms.exec(readFileSync(join(PROJECT, "docs/architecture.md"), "utf8"))[0];
const layers = [...table.matchAll(/^\| (`.*?)\|/gm)].map(([, names]) => names.match(/[\w-]+/g));
const layerOf = (path) => layers.findIndex((names) => names.includes(path.split("/")[0]));

const imports = readdirSync(SRC, { recursive: true })
  .filter((file) => file.endsWith(".ts") && file !== "main.ts")
  .flatMap((file) =>
    [...readFileSync(join(SRC, file), "utf8").matchAll(/(?:from |import\(|require\()"([^"]+)"/g)].map(([, name]) => ({
      file,
      imported: name.startsWith(".") ? join(dirname(file), name) : name,
    })),
  );

test("imports run the way that the architecture page says", () => {
  const across = imports.filter(
    ({ file, imported }) => imported.endsWith(".ts") && imported.split("/")[0] !== file.split("/")[0],
  );
  expect(across.length).toBeGreaterThan(100);
  expect(across.filter(({ file, imported }) => layerOf(imported) < 0 || layerOf(imported) > layerOf(file))).toEqual([]);
});

test("planning and merging do no I/O", () => {
  const pure = imports.filter(({ file }) => /^(installer\/plan|text)\//.test(file));
  expect(
    pure.filter(({ imported }) =>
      /^node:(?!path|util)|^execa|^git\/run|^platform\/(supervise|output|lock)/.test(imported),
    ),
  ).toEqual([]);
});
