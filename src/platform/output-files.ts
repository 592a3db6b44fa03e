import { fstatSync, lstatSync } from "node:fs";
import { ignoring } from "./errors.ts";

/** Whether our own output goes to this file, as with `nohup.out` or `> run.txt`. */
export function isOurOutput(path: string): boolean {
  const file = ignoring(["ENOENT", "ENOTDIR", "EACCES"], () => lstatSync(path));
  return [1, 2].some((descriptor) => {
    const { dev, ino } = fstatSync(descriptor);
    return file?.dev === dev && file.ino === ino;
  });
}
