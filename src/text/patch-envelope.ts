/** The files that a patch in the `*** Begin Patch` format of OpenAI's models adds, changes, moves or deletes. */
export function patchedPaths(patch: string): string[] {
  const headers = patch.matchAll(/^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)/gm);
  return [...headers].map(([, path = ""]) => path.trim());
}
