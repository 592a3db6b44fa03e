// What the sandbox hides: the user's files, other programs' sockets, and every other name that those have.
import { existsSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { isWithin, readIfExists } from "../platform/files.ts";
import { homeFolder } from "../platform/folders.ts";
import type { SandboxSettings } from "./settings.ts";

/** Other programs' files, and the sockets of ssh-agent, Docker and the keyring. */
const SHARED_PLACES = ["/tmp", "/var/tmp", "/run/user", "/run/secrets", "/run/docker.sock"];
/** On WSL: the sockets that start Windows programs, the desktop with its view of this system, and Windows' home folders. */
const WINDOWS_PLACES = ["/run/WSL", "/mnt/wslg", "/mnt/c/Users"];
/** A socket gets past a private network. */
const DATABASE_SOCKETS = ["/run/postgresql", "/run/mysqld", "/run/redis"];

export function realPaths(paths: string[]): string[] {
  return paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path));
}

/** The folder `root` of a disk, as it shows at `point`. */
interface Mount {
  disk: string;
  root: string;
  point: string;
}

/** Empty on macOS. */
function mounts(): Mount[] {
  const unescaped = (field: string): string =>
    field.replace(/\\(\d{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
  const lines = readIfExists("/proc/self/mountinfo")?.trim().split("\n") ?? [];
  return lines.map((line) => {
    const [, , disk = "", root = "", point = ""] = line.split(" ").map(unescaped);
    return { disk, root, point };
  });
}

/** Where else `path` shows, if its disk is mounted twice: /home/me is also /mnt/system/home/me. */
function otherNames(path: string, all: Mount[]): string[] {
  const above = all.filter(({ point }) => isWithin(path, point));
  const own = above.sort((a, b) => a.point.length - b.point.length).at(-1);
  if (!own) return [];
  const onDisk = join(own.root, relative(own.point, path));
  return all
    .filter((mount) => mount !== own && mount.disk === own.disk && isWithin(onDisk, mount.root))
    .map(({ root, point }) => join(point, relative(root, onDisk)));
}

/** Real paths. `more` are the caller's, such as the user's checkout. */
export function hiddenPaths(more: string[], settings: SandboxSettings): string[] {
  const moved = ["CONFIG_HOME", "DATA_HOME", "STATE_HOME", "RUNTIME_DIR"].flatMap(
    (name) => process.env[`XDG_${name}`] || [],
  );
  const databases = settings.sandbox_network === "host" ? [] : DATABASE_SOCKETS;
  const places = [homeFolder(), ...moved, tmpdir(), ...SHARED_PLACES, ...WINDOWS_PLACES, ...databases, ...more];
  const named = realPaths(places).filter((path) => path !== "/");
  const all = mounts();
  return [...new Set([...named, ...realPaths(named.flatMap((path) => otherNames(path, all)))])];
}
