export const GIT_HOOK_PACKS = { "pre-commit": "parity", "pre-push": "release-gate" } as const;
export type GitHook = keyof typeof GIT_HOOK_PACKS;
export type Obstacles = Partial<Record<GitHook, string>>;
