// A change as the page shows it: file by file, with untested lines marked and each finding under its line.
import { diffWordsWithSpace, parsePatch } from "diff";
import { quote } from "shell-quote";
import { WITHHELD } from "../../../agents/review/diff.ts";
import { counted } from "../../../platform/output.ts";
import { isKind } from "../../../project/path-kinds.ts";
import type { ShownChange, ShownFile } from "./changes.ts";
import { findingBadge } from "./findings.ts";
import type { Markup, Masks } from "./markup.ts";
import { badge, command, escaped, html, prose } from "./markup.ts";

/** Two lines that differ in more words than this are shown as wholly different. */
const MAX_WORD_EDITS = 12;

interface DiffRow {
  /** `remark` is git's "No newline at end of file". */
  kind: "hunk" | "same" | "added" | "removed" | "remark";
  text: string;
  oldLine?: number;
  newLine?: number;
}

const KINDS: Record<string, DiffRow["kind"]> = { " ": "same", "+": "added", "-": "removed", "\\": "remark" };

function rowsOf(patch: string): DiffRow[] {
  const rows: DiffRow[] = [];
  for (const { oldStart, newStart, lines } of parsePatch(patch).flatMap(({ hunks }) => hunks)) {
    let [oldLine, newLine] = [oldStart, newStart];
    if (rows.length > 0) rows.push({ kind: "hunk", text: "" });
    for (const line of lines) {
      const kind = KINDS[line.charAt(0)] ?? "same";
      rows.push({
        kind,
        text: line.slice(1),
        oldLine: kind === "same" || kind === "removed" ? oldLine++ : undefined,
        newLine: kind === "same" || kind === "added" ? newLine++ : undefined,
      });
    }
  }
  return rows;
}

/** The code of each row, masked. A carriage return is shown only where lines differ in having one. */
function codeOf(rows: DiffRow[], path: string, { scanner }: Masks): string[] {
  // In one piece, since a key may take several lines.
  const lines = scanner.mask(rows.map(({ text }) => text).join("\n"), path).split("\n");
  const isOddOneOut = (row: DiffRow, at: number): boolean =>
    Boolean(row.oldLine ?? row.newLine) && rows[at + 1]?.kind !== "remark" && !row.text.endsWith("\r");
  const mark = rows.some(isOddOneOut) ? "␍" : "";
  return lines.map((line) => (line.endsWith("\r") ? line.slice(0, -1) + mark : line));
}

/** Both versions of a line with the words that differ marked, unless they have little in common. */
function withWordsMarked(before: string, after: string): [string, string] | undefined {
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS });
  const shared = parts?.reduce((sum, { added, removed, value }) => sum + (added || removed ? 0 : value.length), 0) ?? 0;
  if (!parts || shared * 2 < Math.min(before.length, after.length)) return undefined;
  const side = (without: "added" | "removed", tag: string): string =>
    parts
      .filter((part) => !part[without])
      .map(({ added, removed, value }) => (added || removed ? `<${tag}>${escaped(value)}</${tag}>` : escaped(value)))
      .join("");
  return [side("added", "del"), side("removed", "ins")];
}

/** Each row's code as HTML. Where as many lines are added as were just removed, they are compared one by one. */
function cellsOf(rows: DiffRow[], code: string[]): string[] {
  const cells = code.map(escaped);
  const signs = rows.map(({ kind }) => (kind === "removed" ? "-" : kind === "added" ? "+" : " ")).join("");
  for (const { index, 1: removed = "", 2: added = "" } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let before = index; before < index + removed.length; before++) {
      const after = before + removed.length;
      const marked = withWordsMarked(code[before] as string, code[after] as string);
      if (marked) [cells[before], cells[after]] = marked;
    }
  }
  return cells;
}

function untestedLines({ findings }: ShownFile): Set<number> {
  return new Set(findings.flatMap(({ kind, lines = [] }) => (kind === "unexecuted-lines" ? lines : [])));
}

/** Rows are most of a large page, so they are put together by hand, and without the end tags that HTML can spare. */
function table(file: ShownFile, patch: string, masks: Masks): string {
  const rows = rowsOf(patch);
  const cells = cellsOf(rows, codeOf(rows, file.path, masks));
  const untested = untestedLines(file);
  const others = file.findings.filter(({ kind }) => kind !== "unexecuted-lines");
  const lines = rows.map(({ kind, oldLine, newLine }, at) => {
    const isUntested = kind === "added" && untested.has(newLine as number);
    const notes = others
      .filter(({ line }) => line === newLine)
      .map((it) => html`<tr class="note"><td colspan="3">${findingBadge(it)} ${prose(it.summary)}`(masks));
    const start = isUntested ? '<tr class="added untested">' : `<tr class="${kind}">`;
    const flag = isUntested ? "<mark>untested</mark>" : "";
    return `${start}<td>${oldLine ?? ""}<td>${newLine ?? ""}<td>${flag}${cells[at]}${notes.join("")}`;
  });
  return `<div class="code" style="--rows:${rows.length}"><table>${lines.join("\n")}</table></div>`;
}

function fileDiff(file: ShownFile, revision: string, isOpen: boolean): Markup {
  const { path, oldPath, status, added, removed, patch } = file;
  const untested = untestedLines(file).size;
  const heading = html`<span class="path">${path}</span> <span class="status">${status}</span>
    ${untested > 0 && badge("warning", `${counted(untested, "line")} untested`)}
    <span class="size">${added > 0 && html`<ins>+${added}</ins>`} ${removed > 0 && html`<del>−${removed}</del>`}</span>`;
  if (patch === "") return html`<div class="file"><div class="heading">${heading}</div></div>`;

  const leftOut = (why: string): Markup =>
    html`<div class="left-out"><p>${why}. To see it:</p>${command(quote(["git", "show", revision, "--", ...new Set([oldPath, path])]))}</div>`;
  const body: Markup = (masks) => {
    if ([path, oldPath].some((it) => masks.scanner.isCredentialsFile(it, patch)))
      return leftOut(`Withheld, as it ${WITHHELD.credential}`)(masks);
    return patch === undefined ? leftOut("Too long for this page")(masks) : table(file, patch, masks);
  };
  return html`<details class="file"${isOpen && html` open`}><summary class="heading">${heading}</summary>${body}</details>`;
}

/** Files with findings come first. Generated files, and the plan with its tick, come last and start folded. */
function fileDiffs(files: ShownFile[], revision: string, planPath: string | undefined): Markup[] {
  const isRoutine = ({ path, findings }: ShownFile): boolean =>
    findings.length === 0 && (path === planPath || isKind("generated", path));
  const rank = (file: ShownFile): number => (file.findings.length > 0 ? 0 : isRoutine(file) ? 2 : 1);
  return files.toSorted((a, b) => rank(a) - rank(b)).map((file) => fileDiff(file, revision, !isRoutine(file)));
}

export function changeDiff({ kind, revision, files, unlisted }: ShownChange, planPath: string | undefined): Markup {
  const name = revision.startsWith("refs/") ? revision : revision.slice(0, 12);
  const title = { commit: "Commit", uncommitted: "Left uncommitted, as checked in", kept: "Not landed, and kept as" }[
    kind
  ];
  return html`<div class="change"><h4>${title} <code>${name}</code></h4>
    ${files ? fileDiffs(files, name, planPath) : html`<p class="quiet">Git no longer has it, so there is no diff to show.</p>`}
    ${unlisted > 0 && html`<p>It changes ${counted(unlisted, "more file")}. To list them all:</p>${command(quote(["git", "show", "--stat", name]))}`}</div>`;
}
