import { UserError } from "../../platform/errors.ts";
import type { Issue, LinkedIssue } from "../forge.ts";
import { untrustedText, visibleCharacters } from "../text.ts";
import { type Connection, type GitHubApi, type PagedField, page } from "./api.ts";
import { type GitHubClone, numbered, queryRepository } from "./repository.ts";

interface LinkedNode {
  repository: { nameWithOwner: string };
  number: number;
  title: string;
  state: string;
  url: string;
}
type SubIssueNode = LinkedNode & { body: string };
type CloserNode = { number: number; url: string; state: string };

interface IssueNode extends SubIssueNode {
  id: string;
  parent: LinkedNode | null;
  subIssues: Connection<SubIssueNode>;
  blockedBy: Connection<LinkedNode>;
  closedByPullRequestsReferences: Connection<CloserNode> | null;
}

const LINKED = "repository { nameWithOwner } number title state url";
const SUB_ISSUES: PagedField<"subIssues", SubIssueNode> = { on: "Issue", name: "subIssues", fields: `${LINKED} body` };
const BLOCKERS: PagedField<"blockedBy", LinkedNode> = { on: "Issue", name: "blockedBy", fields: LINKED };
const CLOSERS: PagedField<"closedByPullRequestsReferences", CloserNode> = {
  on: "Issue",
  name: "closedByPullRequestsReferences",
  fields: "number url state",
};
const ISSUE = `id ${LINKED} body parent { ${LINKED} } ${page(SUB_ISSUES)} ${page(BLOCKERS)} ${page(CLOSERS)}`;
const LABELLED: PagedField<"issues", IssueNode> = {
  on: "Label",
  name: "issues",
  filter: "states: OPEN, orderBy: { field: CREATED_AT, direction: ASC }",
  fields: ISSUE,
  size: 50,
};

function linked({ repository, number, title, state, url }: LinkedNode): LinkedIssue {
  return {
    repository: repository.nameWithOwner,
    number,
    title: visibleCharacters(title),
    state: state === "OPEN" ? "open" : "closed",
    url,
  };
}

const withBody = (node: SubIssueNode): Issue["subIssues"][number] => ({
  ...linked(node),
  body: untrustedText(node.body),
});
const isOpen = ({ state }: { state: string }): boolean => state === "OPEN";

async function issueOf(api: GitHubApi, node: IssueNode): Promise<Issue> {
  const closer = (await api.all(CLOSERS, node)).find(isOpen);
  return {
    ...withBody(node),
    parent: node.parent ? linked(node.parent) : undefined,
    subIssues: (await api.all(SUB_ISSUES, node)).map(withBody),
    openBlockers: (await api.all(BLOCKERS, node)).filter(isOpen).map(linked),
    openPullRequest: closer && { number: closer.number, url: closer.url },
  };
}

export async function issue(clone: GitHubClone, number: number): Promise<Issue> {
  return issueOf(clone.api, await numbered(clone, "Issue", number, ISSUE));
}

export async function issuesWithLabel({ api, base }: GitHubClone, text: string): Promise<Issue[]> {
  type Found = { label: { id: string; issues: Connection<IssueNode> } | null };
  const query = `label(name: $text) { id ${page(LABELLED)} }`;
  const label = (await queryRepository<Found>(api, base.nameWithOwner, query, { text }))?.label;
  if (!label) throw new UserError(`${base.nameWithOwner} has no label "${text}". \`gh label list\` shows its labels.`);
  const issues: Issue[] = [];
  for (const node of await api.all(LABELLED, label)) issues.push(await issueOf(api, node));
  return issues;
}
