import { ancestors } from "../git/repository.ts";
import type { PathRule, SandboxPolicy } from "./policy.ts";

/** In a profile the last matching rule wins, as it does in a policy. */
const BASE = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  '(allow file-write* (subpath "/dev"))',
  // The keychain, and the services that start a program outside the sandbox.
  '(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))',
  "(deny appleevent-send lsopen job-creation)",
  '(deny network-outbound (remote unix-socket (path-regex #"^/")))',
  '(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))',
];

/** macOS has no network namespaces, so the loopback is the machine's. */
const LOOPBACK_ONLY = [
  '(deny network-outbound (remote ip "*:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
];

/** The path is a parameter, so that no character in it can change the profile. */
function statements({ access }: PathRule, index: number): string[] {
  const path = `(subpath (param "P${index}"))`;
  if (access === "hidden") return [`(deny file-read-data file-write* ${path})`];
  if (access === "read") return [`(allow file-read-data ${path})`];
  return [`(allow file-read-data file-write* ${path})`, `(allow network-outbound (remote unix-socket ${path}))`];
}

/** What to put before a command to run it under Seatbelt, on macOS. */
export function seatbeltPrefix({ rules, network }: Pick<SandboxPolicy, "rules" | "network">): string[] {
  // Tools list each folder above the one that they work in, so those show their names.
  const above = [...new Set(rules.filter(({ access }) => access === "write").flatMap(({ path }) => ancestors(path)))];
  const listings = above.map((_, index) => `(allow file-read-data (literal (param "A${index}")))`);
  const profile = [...BASE, ...(network === "private" ? LOOPBACK_ONLY : []), ...rules.flatMap(statements), ...listings];
  const parameters = [
    ...rules.map(({ path }, index) => `P${index}=${path}`),
    ...above.map((path, index) => `A${index}=${path}`),
  ];
  return ["/usr/bin/sandbox-exec", "-p", profile.join("\n"), ...parameters.flatMap((parameter) => ["-D", parameter])];
}
