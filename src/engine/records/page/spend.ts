// What was spent, by role and by model: the same rows as in report.md.
import { modelChanges, SPEND_HEADING, spendRows } from "../report.ts";
import type { Content } from "./markup.ts";
import { html, list, prose } from "./markup.ts";
import type { RunPage } from "./run-page.ts";

export function spend({ view }: RunPage): Content {
  const rows = spendRows(view);
  if (rows.length === 0) return false;
  // Not every client reports tokens or a cost.
  const isFilled = (_: string, column: number): boolean => rows.some((row) => row[column]);
  const heading = SPEND_HEADING.filter(isFilled).map((text) => html`<th scope="col">${text}</th>`);
  const body = rows.map((row) => html`<tr>${row.filter(isFilled).map((text) => html`<td>${text}</td>`)}</tr>`);
  return html`<div class="spend"><table><thead><tr>${heading}</tr></thead><tbody>${body}</tbody></table></div>
    ${list(modelChanges(view).map(prose), "lines")}`;
}
