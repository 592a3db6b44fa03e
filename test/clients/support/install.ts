// Installs into a folder with the compiled binary, in any mode.
//
//   describe.each(MODES)("%s", (mode) => test("…", () => install(repo(), mode, "--with", "guard")));
import { expect } from "vitest";

export const MODES = ["normal", "guest"];

/** Installs for both clients unless `flags` has a `--platform`. The run must succeed. */
export function install(folder, mode, ...flags) {
  const platform = flags.includes("--platform") ? [] : ["--platform", "both"];
  const { code, output } = folder.dom(...platform, ...(mode === "normal" ? [] : [`--${mode}`]), ...flags);
  expect(code, output).toBe(0);
  return folder;
}
