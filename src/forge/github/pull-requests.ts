import { errorMessage } from "../../platform/errors.ts";
import type { NewPullRequest, PullRequest } from "../forge.ts";
import { type Connection, type PagedField, page } from "./api.ts";
import { type Description, described } from "./description.ts";
import {
  type GitHubClone,
  mayWrite,
  numbered,
  queryRepository,
  REPOSITORY_FIELDS,
  type RepositoryNode,
} from "./repository.ts";

interface PullRequestNode extends Description {
  id: string;
  number: number;
  state: "OPEN" | "CLOSED" | "MERGED";
  isDraft: boolean;
  url: string;
  baseRefName: string;
  headRefName: string;
  headRefOid: string;
  headRepository: RepositoryNode | null;
  maintainerCanModify: boolean;
}

const FIELDS = `id number state isDraft url title body baseRefName headRefName headRefOid maintainerCanModify
  headRepository { ${REPOSITORY_FIELDS} }`;
const STATES = { OPEN: "open", CLOSED: "closed", MERGED: "merged" } as const;

function mayPushTo({ base }: GitHubClone, { headRepository: head, maintainerCanModify }: PullRequestNode): boolean {
  if (!head) return false;
  // GitHub does not say what an app's token may do, but it reaches no other repository.
  if (head.viewerPermission === null) return head.id === base.id;
  return mayWrite(head) || (maintainerCanModify && mayWrite(base));
}

function pullRequestFrom(clone: GitHubClone, node: PullRequestNode): PullRequest {
  const { number, isDraft, url, headRepository: head } = node;
  return {
    number,
    state: STATES[node.state],
    isDraft,
    url,
    baseBranch: node.baseRefName,
    headBranch: node.headRefName,
    headCommit: node.headRefOid,
    headRemote: head ? clone.remoteFor(head.nameWithOwner) : undefined,
    isFromFork: head?.id !== clone.base.id,
    mayPush: mayPushTo(clone, node),
  };
}

export async function pullRequest(clone: GitHubClone, number: number): Promise<PullRequest> {
  return pullRequestFrom(clone, await numbered(clone, "PullRequest", number, FIELDS));
}

/** Newest first. GitHub also lists those from strangers' forks that have a branch of this name. */
async function fromBranch({ api, base, pushTarget }: GitHubClone, branch: string): Promise<PullRequestNode[]> {
  const { id } = pushTarget().repository;
  const list: PagedField<"pullRequests", PullRequestNode> = {
    on: "Repository",
    name: "pullRequests",
    // A JSON string is a GraphQL string too.
    filter: `headRefName: ${JSON.stringify(branch)}, orderBy: { field: CREATED_AT, direction: DESC }`,
    fields: FIELDS,
  };
  type Found = { id: string; pullRequests: Connection<PullRequestNode> };
  const found = await queryRepository<Found>(api, base.nameWithOwner, `id ${page(list)}`);
  return (found ? await api.all(list, found) : []).filter(({ headRepository }) => headRepository?.id === id);
}

const isOpen = ({ state }: PullRequestNode): boolean => state === "OPEN";

export async function pullRequestOf(clone: GitHubClone, branch: string): Promise<PullRequest | undefined> {
  const nodes = await fromBranch(clone, branch);
  const node = nodes.find(isOpen) ?? nodes[0];
  return node && pullRequestFrom(clone, node);
}

async function create({ api, base, pushTarget }: GitHubClone, wanted: NewPullRequest): Promise<PullRequestNode> {
  const { repository: head } = pushTarget();
  const [owner] = head.nameWithOwner.split("/");
  const input = {
    repositoryId: base.id,
    baseRefName: wanted.base,
    headRepositoryId: head.id,
    headRefName: head.id === base.id ? wanted.head : `${owner}:${wanted.head}`,
    draft: wanted.isDraft,
    ...described(wanted),
  };
  const result = api.mutate<{ pullRequest: PullRequestNode }>("createPullRequest", input, `pullRequest { ${FIELDS} }`);
  return (await result).pullRequest;
}

async function update({ api }: GitHubClone, node: PullRequestNode, wanted: NewPullRequest): Promise<PullRequestNode> {
  const pullRequestId = node.id;
  const { title, body } = described(wanted, node);
  const changes = { ...(title !== node.title && { title }), ...(body !== node.body && { body }) };
  if (Object.keys(changes).length > 0) await api.mutate("updatePullRequest", { pullRequestId, ...changes });
  if (wanted.isDraft !== node.isDraft) {
    await api.mutate(wanted.isDraft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview", { pullRequestId });
  }
  return { ...node, isDraft: wanted.isDraft };
}

export async function openPullRequest(clone: GitHubClone, wanted: NewPullRequest): Promise<PullRequest> {
  const updated = async (): Promise<PullRequestNode | undefined> => {
    const open = (await fromBranch(clone, wanted.head)).find(isOpen);
    return open && update(clone, open, wanted);
  };
  try {
    return pullRequestFrom(clone, (await updated()) ?? (await create(clone, wanted)));
  } catch (error) {
    // It was opened after we looked, perhaps by a gh that outlived a killed run.
    const node = /already exists/.test(errorMessage(error)) && (await updated());
    if (!node) throw error;
    return pullRequestFrom(clone, node);
  }
}
