/** The git hooks that a feature can have a check in. */
export const GIT_HOOK_NAMES = ["pre-commit", "pre-push"] as const;
export type GitHookName = (typeof GIT_HOOK_NAMES)[number];
