/** Whether a file has the terms under which others may copy what is beside it. */
export function isLicence(path: string): boolean {
  return /(?:^|\/)(?:(?:un)?licen[cs]es?|copying|notice|third[-_]party[-_]notices)(?:-[\w.-]+|\.(?:md|txt|rst))?$/i.test(
    path,
  );
}
