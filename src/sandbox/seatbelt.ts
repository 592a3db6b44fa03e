// The sandbox on macOS. Everything is denied but what builds and tests need. Those services are the ones that
// @anthropic-ai/sandbox-runtime allows, which Claude Code runs on Macs, and for the network those that Codex does.
import { ancestors } from "../git/repository.ts";
import type { PathRule, SandboxPolicy } from "./policy.ts";
import { isOnLoopback } from "./registries.ts";

/** Go and others check a TLS certificate through it. */
export const CERTIFICATE_SERVICE = "com.apple.trustd.agent";

function allowServices(names: string[]): string {
  return `(allow mach-lookup ${names.map((name) => `(global-name "${name}")`).join(" ")})`;
}

/** Users and groups, logs, notifications, fonts and the like. */
const SERVICES = [
  ...["system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "bsd.dirhelper", "logd", "system.logger"],
  ...["system.notification_center", "distributed_notifications@Uv3", "fonts", "FontObjectsServer", "lsd.mapdb"],
  ...["coreservices.launchservicesd", "PowerManagement.control", "audio.systemsoundserver"],
].map((name) => `com.apple.${name}`);
/** Names, proxies and certificates. The user's keychains are files in the home folder, and stay hidden. */
const NETWORK_SERVICES = [
  ...["SecurityServer", "networkd", "ocspd", "SystemConfiguration.DNSConfiguration", "SystemConfiguration.configd"],
].map((name) => `com.apple.${name}`);

const BASE = [
  "(version 1)",
  "(deny default)",
  "(allow process-exec process-fork)",
  "(allow process-info* signal mach-priv-task-port (target same-sandbox))",
  "(allow sysctl-read user-preference-read iokit-get-properties distributed-notification-post)",
  "(allow ipc-posix-shm ipc-posix-sem pseudo-tty system-socket)",
  '(allow sysctl-write (sysctl-name "kern.tcsm_enable"))',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient") (iokit-registry-entry-class "IOSurfaceRootUserClient"))',
  allowServices(SERVICES),
  "(allow file-read*)",
  '(allow file-write* file-ioctl (regex #"^/dev/(null|zero|u?random|dtracehelper|stdout|stderr|fd/[0-9]+|ptmx|tty|ttys[0-9]+)$"))',
  // A dual-stack socket on 127.0.0.1, as Java makes them, does not count as "localhost".
  '(allow network-bind network-inbound (local ip "*:*"))',
];

const ONLINE = [
  '(allow network-outbound (remote ip "*:*"))',
  '(allow network-outbound (remote unix-socket (literal "/private/var/run/mDNSResponder")))',
  allowServices([CERTIFICATE_SERVICE, ...NETWORK_SERVICES]),
];

const NETWORKS: Record<SandboxPolicy["network"], string[]> = {
  // macOS has no network namespaces, so the loopback is the machine's.
  private: ['(allow network-outbound (remote ip "localhost:*"))'],
  public: [...ONLINE, '(deny network-outbound (remote ip "localhost:*"))'],
  host: ONLINE,
};

/**
 * Each states both reading and writing, since the last match wins, as it does in a policy. The path is a parameter, so
 * that no character in it can change the profile.
 */
function statements({ access }: PathRule, index: number): string[] {
  const path = `(subpath (param "P${index}"))`;
  const writing = access === "write" ? "allow" : "deny";
  return [
    `(${access === "hidden" ? "deny" : "allow"} file-read* ${path})`,
    `(${writing} file-write* ${path})`,
    `(${writing} network-bind (local unix-socket ${path}))`,
    `(${writing} network-outbound (remote unix-socket ${path}))`,
  ];
}

/** What to put before a command to run it under Seatbelt. */
export function seatbeltPrefix({
  rules,
  network,
  localServers = [],
}: Pick<SandboxPolicy, "rules" | "network" | "localServers">): string[] {
  // Tools list each folder above the one that they work in, so those show their names.
  const above = [...new Set(rules.filter(({ access }) => access === "write").flatMap(({ path }) => ancestors(path)))];
  const profile = [
    ...BASE,
    ...NETWORKS[network],
    ...localServers.filter(isOnLoopback).map(({ port }) => `(allow network-outbound (remote ip "localhost:${port}"))`),
    ...rules.flatMap(statements),
    ...above.map((_, index) => `(allow file-read* (literal (param "A${index}")))`),
    // Resolving a path looks at each folder and link on the way, hidden or not.
    "(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))",
  ];
  const parameters = [
    ...rules.map(({ path }, index) => `P${index}=${path}`),
    ...above.map((path, index) => `A${index}=${path}`),
  ];
  return ["/usr/bin/sandbox-exec", "-p", profile.join("\n"), ...parameters.flatMap((parameter) => ["-D", parameter])];
}
