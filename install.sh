#!/usr/bin/env bash
# Puts `domestique` and `dom` in ~/.local/bin, then runs domestique with the arguments given.
# In a checkout it builds the binary. The copy in a release is stamped with a URL, and downloads it.
[ -n "${BASH_VERSION:-}" ] || { echo "Error: this installer needs Bash. Pipe it to bash, not sh." >&2; exit 1; }

# Bash reads up to the closing brace before it runs anything, so a script that is cut short does nothing.
{
  set -euo pipefail

  RELEASE_URL=''
  # Empty when piped. It is read here because Bash makes up a name for it inside a function.
  SCRIPT=${BASH_SOURCE[0]:-}
  BIN_DIR=${DOMESTIQUE_BIN_DIR:-${HOME:?Set HOME or DOMESTIQUE_BIN_DIR}/.local/bin}
  TIMEOUT=${DOMESTIQUE_UPDATE_TIMEOUT:-30}

  say() { printf '%s\n' "$*" >&2; }
  fail() { say "Error: $*"; exit 1; }
  have() { command -v "$1" >/dev/null 2>&1; }

  usage() {
    cat <<USAGE
Usage: install.sh [DIR] [options]

Puts domestique and dom in $BIN_DIR (set DOMESTIQUE_BIN_DIR for another folder).
With arguments, it then runs domestique with them: see domestique --help.
USAGE
  }

  # A relative entry on PATH would run programs from the current directory.
  drop_relative_path_entries() {
    local entry kept=''
    while IFS= read -r -d : entry; do
      case $entry in /*) kept=${kept:+$kept:}$entry ;; esac
    done <<<"$PATH:"
    PATH=${kept:-/usr/bin:/bin}
  }

  host_target() {
    local system processor libc=''
    case $(uname -s) in
      Linux) system=linux ;;
      Darwin) system=darwin ;;
      *) fail "there is no binary for $(uname -s). domestique runs on Linux and macOS; on Windows, use WSL." ;;
    esac
    case $(uname -m) in
      x86_64 | amd64) processor=x64 ;;
      aarch64 | arm64) processor=arm64 ;;
      *) fail "there is no binary for $(uname -m) processors. Install the npm package instead." ;;
    esac
    # A shell under Rosetta reports x86_64 on Apple silicon.
    if [ $system = darwin ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then processor=arm64; fi
    if [ $system = linux ]; then
      case $(ldd --version 2>&1 || true) in *musl*) libc=-musl ;; esac
    fi
    echo "$system-$processor$libc"
  }

  # Saves a file of the release in the work folder.
  fetch() {
    local url=$RELEASE_URL/$1 progress=--silent
    if [ -t 2 ] && [ "$1" != manifest.json ]; then progress=--progress-bar; fi
    if have curl; then
      curl --fail --location --show-error $progress --connect-timeout "$TIMEOUT" \
        --speed-limit 1 --speed-time "$TIMEOUT" --output "$WORK/$1" "$url"
    elif have wget; then
      wget -q -t 1 -T "$TIMEOUT" -O "$WORK/$1" "$url"
    else
      fail "downloading needs curl or wget. Install one and run this again."
    fi || fail "could not download $url. Nothing was installed; check the connection and run this again."
  }

  sha256() {
    if have sha256sum; then sha256sum; else shasum -a 256; fi
  }

  download() {
    local archive pattern expected actual
    archive=domestique-$(host_target).gz
    have sha256sum || have shasum || fail "verifying the download needs sha256sum or shasum. Install one."
    fetch manifest.json
    pattern="\"$archive\": *\"([0-9a-f]{64})\""
    [[ $(<"$WORK/manifest.json") =~ $pattern ]] ||
      fail "$RELEASE_URL/manifest.json lists no $archive. Install from a checkout or the npm package instead."
    expected=${BASH_REMATCH[1]}
    fetch "$archive"
    actual=$(sha256 <"$WORK/$archive")
    [ "${actual%% *}" = "$expected" ] ||
      fail "$archive does not match its SHA-256 sum. Nothing was installed; run this again."
    gzip -dc <"$WORK/$archive" >"$WORK/domestique"
  }

  build() {
    local checkout
    checkout=$(dirname -- "$SCRIPT")
    if [ ! -f "$SCRIPT" ] || [ ! -f "$checkout/scripts/build.ts" ]; then
      fail "this copy of install.sh names no release. Run ./install.sh in a checkout, or use a release's install.sh."
    fi
    have npm || fail "building needs Node 20 or later, with npm. Install them and run this again."
    say "Building domestique..."
    (
      CDPATH='' cd -- "$checkout" &&
        { npm ls --include=dev >/dev/null 2>&1 || npm ci --include=dev --no-audit --no-fund; } &&
        npm run --silent build
    ) >&2 || fail "the build failed, as shown above. Nothing was installed."
    cp -- "$checkout/dist/domestique" "$WORK/domestique"
  }

  # Another program called dom, which our link would replace or, from earlier on PATH, hide.
  foreign_dom() {
    local dom
    for dom in "$BIN_DIR/dom" "$(command -v dom || true)"; do
      if { [ -e "$dom" ] || [ -L "$dom" ]; } && [ ! "$dom" -ef "${dom%/*}/domestique" ] &&
        [ ! "$dom" -ef "$BIN_DIR/domestique" ]; then
        echo "$dom"
        return
      fi
    done
  }

  install_binary() {
    local version foreign
    chmod 755 "$WORK/domestique"
    version=$("$WORK/domestique" --version) ||
      fail "the binary does not run here, so nothing was installed. On Alpine, run: apk add libstdc++"
    mv -f "$WORK/domestique" "$BIN_DIR/domestique"
    say "Installed domestique $version in $BIN_DIR"

    foreign=$(foreign_dom)
    if [ -n "$foreign" ]; then
      say "Warning: $foreign is another program and was left alone. Use the name domestique."
    elif [ ! -e "$BIN_DIR/dom" ]; then
      ln -s domestique "$BIN_DIR/dom"
    fi
  }

  check_path() {
    local found
    found=$(command -v domestique || true)
    if [ -z "$found" ]; then
      say "Warning: $BIN_DIR is not on PATH. Add this line to your shell profile:"
      say "  export PATH=$(printf %q "$BIN_DIR"):\"\$PATH\""
    elif [ ! "$found" -ef "$BIN_DIR/domestique" ]; then
      say "Warning: $found comes first on PATH. Remove it, or put $BIN_DIR before it."
    fi
  }

  main() {
    case ${1:-} in -h | --help) usage; return ;; esac
    drop_relative_path_entries
    # A workflow's `env` and a Dockerfile's ENV leave a tilde as it is.
    case $BIN_DIR in /*) ;; \~/*) BIN_DIR=$HOME/${BIN_DIR#*/} ;; *) BIN_DIR=$PWD/$BIN_DIR ;; esac
    [ ! -d "$BIN_DIR/domestique" ] || fail "$BIN_DIR/domestique is a folder. Move it, or set DOMESTIQUE_BIN_DIR."
    case $(readlink "$BIN_DIR/domestique" || true) in
      *node_modules/*) fail "npm owns $BIN_DIR/domestique. Run npm uninstall -g domestique first." ;;
    esac

    # Beside the destination, so that the last step is a rename, and a noexec /tmp does not matter.
    WORK=$(mkdir -p "$BIN_DIR" && mktemp -d "$BIN_DIR/.domestique.XXXXXX") ||
      fail "cannot write to $BIN_DIR. Set DOMESTIQUE_BIN_DIR to a folder of yours."
    trap 'rm -rf "$WORK"' EXIT
    if [ -n "$RELEASE_URL" ]; then download; else build; fi
    install_binary
    rm -rf "$WORK"
    check_path

    if [ $# -gt 0 ]; then exec "$BIN_DIR/domestique" "$@"; fi
    say "Next, in a repository, run: domestique --platform claude   (or codex, or both)"
  }

  main "$@"
}
