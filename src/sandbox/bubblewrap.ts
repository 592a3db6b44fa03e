import { statSync } from "node:fs";
import { findProgram } from "../platform/programs.ts";
import type { PathRule, SandboxPolicy } from "./policy.ts";

function mount({ path, access }: PathRule): string[] {
  if (access !== "hidden") return [access === "write" ? "--bind" : "--ro-bind", path, path];
  // A hidden folder is an empty one in memory, so a tool that keeps state in the home folder still works.
  return statSync(path).isDirectory() ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
}

/** What to put before a command to run it under bubblewrap, on Linux. */
export function bubblewrapPrefix({ rules, network }: Pick<SandboxPolicy, "rules" | "network">): string[] {
  return [
    ...[findProgram("bwrap") ?? "bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    // Without its own process list it could read our environment in /proc. As root it could undo the mounts.
    ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"],
    ...(network === "host" ? [] : ["--unshare-net"]),
    ...rules.flatMap(mount),
    "--",
  ];
}
