// The pages of the manual, and the examples in them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "./sandbox.ts";

export const PAGES = ["README.md", ...readdirSync(join(PROJECT, "docs")).map((name) => `docs/${name}`)].filter((page) =>
  page.endsWith(".md"),
);

export const readPage = (page) => readFileSync(join(PROJECT, page), "utf8");

export const FENCED = /^```(\w+)\n(.*?)^```$/gms;

export function fencedBlocks(page) {
  return [...readPage(page).matchAll(FENCED)].map(([, language, body]) => ({ language, body }));
}

/** The text of each block in this language. */
export function blocksIn(page, language) {
  return fencedBlocks(page).flatMap((block) => (block.language === language ? block.body : []));
}
