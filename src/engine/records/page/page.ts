// report.html: one file to review a run by. It has no script, and loads nothing.
import { describeTime, oneLine } from "../../text.ts";
import type { RunLog } from "../log.ts";
import { decisions, headline, keyFacts, purpose } from "../report.ts";
import type { RunView } from "../view.ts";
import { viewOf } from "../view.ts";
import { attention, caught } from "./attention.ts";
import { changesOfTasks } from "./changes.ts";
import type { Content, Markup, Masks, Tone } from "./markup.ts";
import { badge, command, html, labelled, list, prose } from "./markup.ts";
import STYLE from "./page.css" with { type: "text" };
import type { RunPage } from "./run-page.ts";
import { isSession } from "./run-page.ts";
import { spend } from "./spend.ts";
import { taskList } from "./tasks.ts";
import { timeline } from "./timeline.ts";

/** The sections, in order. One that has nothing to say returns `false`, and is left out. */
const SECTIONS: Record<string, (page: RunPage) => Content> = {
  "Needs your eye": attention,
  Now: ({ view }) => list(view.waitedFor.map(prose), "lines"),
  "Caught and sent back": caught,
  Decisions: ({ view }) => list(decisions(view).map(prose), "lines"),
  Acceptance: acceptance,
  Tasks: taskList,
  Spend: spend,
  Timeline: timeline,
  Next: nextCommands,
};

function acceptance({ view }: RunPage): Content {
  const rows = view.criteria.map(
    ({ id, criterion, passed, evidence }) => html`<div>${passed ? badge("good", "PASS") : badge("bad", "FAIL")}</div>
      <div><p><span class="id">${id}</span> ${prose(criterion)}</p><p class="where">${prose(evidence)}</p></div>`,
  );
  return list(rows, "items");
}

function nextCommands({ view }: RunPage): Content {
  return view.nextCommands.length > 0 && view.nextCommands.map(command);
}

function toneOf(view: RunView): Tone {
  if (view.outcome === "running") return "quiet";
  if (view.outcome === "failed") return "bad";
  return headline(view).startsWith("**Finished**") ? "good" : "warning";
}

/** The page's one link to the outside. The address is the forge's, and nobody's text. */
function pullRequestLink({ delivery: { pullRequest } }: RunView): Content {
  if (!pullRequest) return false;
  const { number, url } = pullRequest;
  return /^https?:\/\//.test(url) ? html`<a href="${url}" rel="noreferrer">#${number}</a>` : `#${number}`;
}

function header(page: RunPage): Markup {
  const { view, updatedAt } = page;
  const [, outcome, reason] = /^\*\*(.*?)\*\*(.*)/s.exec(headline(view)) ?? [];
  // A session's calls are its client's, which we do not see.
  const isKnown = (fact: string): boolean => !(fact.startsWith("Spend") && isSession(page) && view.spend.calls === 0);
  const facts = keyFacts(view)
    .filter(isKnown)
    .map((fact): [string, Content] => {
      const [, label = "", text] = /^(.*?): (.*?)\.?$/s.exec(fact) ?? [];
      return [label, prose(text)];
    });
  return html`<header>
    <p class="quiet">domestique ${isSession(page) ? "session" : "run"} <code>${view.name}</code> · ${describeTime(updatedAt)}</p>
    <h1>${view.title}</h1>
    ${purpose(view).map((text) => html`<p class="purpose">${prose(text)}</p>`)}
    <p class="outcome ${toneOf(view)}"><strong>${outcome}</strong>${prose(reason)}</p>
    ${labelled([["Pull request", pullRequestLink(view)], ...facts])}</header>`;
}

/** Labels and class names come up thousands of times, and each scan for secrets has a cost. */
function remembering(publish: Masks["publish"]): Masks["publish"] {
  const known = new Map<string, string>();
  return (text) => known.get(text) ?? (known.set(text, publish(text)).get(text) as string);
}

export async function renderPage(log: RunLog, { scanner, publish }: Masks): Promise<string> {
  const { invocation, updatedAt } = log.state;
  const view = viewOf(log);
  const page = { view, invocation, updatedAt, changes: await changesOfTasks(log.folder.repo, view.tasks) };
  const sections = Object.entries(SECTIONS)
    .map(([title, section]) => ({ title, id: title.toLowerCase().replaceAll(" ", "-"), content: section(page) }))
    .filter(({ content }) => content);
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${oneLine(view.title)} · domestique</title>
<style>${() => STYLE}</style>
</head>
<body>
${header(page)}
<nav aria-label="Sections">${sections.map(({ title, id }) => html`<a href="#${id}">${title}</a>`)}</nav>
<main>${sections.map(({ title, id, content }) => html`<section id="${id}"><h2>${title}</h2>${content}</section>`)}</main>
</body>
</html>
`({ scanner, publish: remembering(publish) });
}
