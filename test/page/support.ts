import { TESTED, testOf } from "../gate/support.ts";
import { byAttempt, project, run, slice } from "../run/support.ts";

export const pagePath = (repo, name = "arc") => repo.join(`.git/domestique-runs/${name}/report.html`);
export const pageOf = (repo, name) => repo.read(pagePath(repo, name));

/** What a person reads in some HTML. */
export function textOf(html) {
  const characters = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
  return html
    .replace(/<style>.*?<\/style>|<\/?(?:code|ins|del|strong)>/gs, "")
    .replace(/<[^>]*>/g, " ")
    .replace(/&\w+;/g, (entity) => characters[entity])
    .replace(/\s+/g, " ");
}

export const sectionOf = (html, id) =>
  textOf(new RegExp(`<section id="${id}">.*?</section>`, "s").exec(html)?.[0] ?? "");

/** Each line that is marked as untested, after its number. */
export const untestedIn = (html) =>
  [...html.matchAll(/<tr class="added untested"><td><td>(\d+)<td><mark>untested<\/mark>(.*)/g)].map(
    ([, number, code]) => `${number} ${textOf(code).trim()}`,
  );

/** A function with a branch that `TEST_CLAMP` does not take. */
export const CLAMP = `printf 'exports.clamp = (a) => {\\n  if (a < 0) {\\n    throw new RangeError();\\n  }\\n  return Math.min(a, 9);\\n};\\n' >> src/a.js`;
export const addTest = (check) => `echo '${testOf("clamps", check).trim()}' >> test/a.test.js`;
export const TEST_CLAMP = addTest("assert.equal(m.clamp?.(10), 9)");

/** A run in which a hollow test is sent back and a line stays untested, one task asks, and one waits for it. */
export function eventfulRun() {
  const repo = project(TESTED);
  const worker = `case $DOMESTIQUE_TASK in
    a) ${byAttempt(`${CLAMP}; ${addTest("m.add(9, 1)")}`, TEST_CLAMP)};;
    b) echo draft > b.txt; echo 'NEEDS-DECISION: Round up or down?';; esac`;
  const anywhere = { files_in_scope: undefined };
  const slices = [slice("a", anywhere), slice("b", anywhere), slice("c", { depends_on: ["b"] })];
  run(repo, { worker, slices, review: `echo '{"verdict":"PASS","evidence":"I read it all."}'` });
  return repo;
}

export const HOSTILE = `</title></style><script>document.title="ran"</script><img src=x onerror="document.title='ran'">`;

/** A run with markup in a title, a file's name and lines, a worker's account, a review and a question. */
export function hostileRun(more = "") {
  const repo = project();
  repo.notes.write({
    text: `${HOSTILE} ${more}\n`,
    verdict: JSON.stringify({ verdict: "PASS", evidence: `${HOSTILE} ${more}`, risks: [HOSTILE] }),
  });
  const worker = `mkdir -p $DOMESTIQUE_TASK; cp "$NOTES/text" "$DOMESTIQUE_TASK/\\"><img src=x>.js"
    [ $DOMESTIQUE_TASK = a ] && sed -i.old 's/ghp_.*//' a/*img* && rm a/*.old || printf 'NEEDS-DECISION: '; cat "$NOTES/text"`;
  run(repo, { worker, review: 'cat "$NOTES/verdict"', slices: [slice("a", { spec: HOSTILE }), slice("b")] });
  return repo;
}
