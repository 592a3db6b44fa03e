import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { hasUnreviewedChanges } from "../../agents/review/seen.ts";
import type { HookReply } from "../../clients/hook-client.ts";
import type { Hook } from "../../hooks/hook.ts";

/** Reminds once, and again only after the changes have been reviewed or committed. It never starts a review. */
export async function remindOfReview({
  project: { root, repository, installs },
  session,
}: Hook): Promise<HookReply | undefined> {
  const members = (): string[] => readdirSync(root).filter((name) => existsSync(join(root, name, ".git")));
  const repos = repository || installs.length === 0 ? [repository?.top ?? "."] : members();
  const answers = await Promise.all(repos.map((name) => hasUnreviewedChanges(resolve(root, name))));
  const unreviewed = repos.filter((_, index) => answers[index]);
  if (unreviewed.length === 0) session.take("review-reminded");
  if (unreviewed.length === 0 || !session.claim("review-reminded")) return undefined;
  const where = repository ? "" : ` in ${unreviewed.join(", ")}`;
  return {
    refusal: `domestique: no review has seen the uncommitted changes${where}. If they are your finished work, run \`domestique review\` and report its result. Otherwise report "review: none" and why.`,
  };
}
