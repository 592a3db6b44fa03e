import { VERSION } from "../../platform/version.ts";

/** For an install that a later release made. */
export function laterReleaseAdvice(version: string, isNewerFormat = false): string {
  return (
    `This install is from domestique ${version}, which is newer than this one (${VERSION}). ` +
    `Get ${version} or later: run \`domestique update\`, or upgrade with the package manager that installed it.` +
    (isNewerFormat ? "" : " To go back to this release's templates and keep your edits, pass --downgrade.")
  );
}
