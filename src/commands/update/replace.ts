import { rmSync } from "node:fs";
import { Exit } from "../../platform/errors.ts";
import { execSync } from "../../platform/exec.ts";
import { print, printError } from "../../platform/output.ts";
import { isNewer, VERSION } from "../../platform/version.ts";
import { INSTALL_OPTIONS } from "../install/options.ts";
import { PASSED_ON, type UpdateOptions } from "./options.ts";
import { createStage, requireReplaceable, stageBinary, swapBinary } from "./release/binary.ts";
import type { NewerBinary } from "./release/find.ts";
import { sourceError } from "./release/source.ts";

/**
 * Takes a new binary and has it update the folders, since only it has the new templates.
 * Returns its exit code, or nothing if it turns out to be older than this one.
 */
export async function handOver(
  candidate: NewerBinary,
  folders: string[],
  options: UpdateOptions,
): Promise<number | undefined> {
  const { origin } = candidate;
  const tell = options.json ? printError : print;
  if (!options.dryRun) requireReplaceable();
  // Before there is a stage, so that interrupting a download leaves nothing.
  const bytes = await candidate.read();
  const stage = createStage();
  try {
    const { path, version } = stageBinary(stage, bytes, origin);
    if (candidate.version && candidate.version !== version) {
      throw sourceError(`${origin} lists ${candidate.version} but holds ${version}`, "Tell its publisher.");
    }
    if (isNewer(VERSION, version)) {
      if (!options.quiet) tell(`Keeping domestique ${VERSION}: ${origin} is the older ${version}.`);
      return undefined;
    }
    const change = `domestique ${VERSION} to ${version} from ${origin}`;
    tell(options.dryRun ? `Would update ${change}.` : `Updated ${change}. The previous binary is ${swapBinary(path)}.`);
    const args = ["update", "--keep-binary", ...flagsPassedOn(options), "--", ...folders];
    return execSync(options.dryRun ? path : process.execPath, args, { interactive: true }).exitCode ?? Exit.failed;
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

function flagsPassedOn(options: UpdateOptions): string[] {
  return PASSED_ON.flatMap((key) => {
    const [{ flag }, value] = [INSTALL_OPTIONS[key], options[key]];
    return value === true ? [flag] : value ? [flag, value] : [];
  });
}
