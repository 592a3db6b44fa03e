#!/usr/bin/env bash
# Installs the real programs that test/clients drives. Needs npm, and micromamba, mamba or conda; not root.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
tools=${DOMESTIQUE_TOOLS:-$here/../../.cache/tools}
mkdir -p "$tools"
tools=$(cd "$tools" && pwd)

install_clients() {
  local folder=$tools/clients
  cmp -s "$here/package-lock.json" "$folder/installed" && return
  mkdir -p "$folder"
  cp "$here/package.json" "$here/package-lock.json" "$folder"
  (cd "$folder" && npm ci --no-audit --no-fund)
  cp "$here/package-lock.json" "$folder/installed"
}

conda_create() {
  local conda
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "${*:2} come from conda-forge, and micromamba, mamba and conda are all missing. Install one and run this again." >&2
    exit 1
  }
  rm -rf "$1"
  "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

install_hook_managers() {
  local folder=$tools/hook-managers
  local from_npm=(husky@9.1.7 lefthook@2.3.3 simple-git-hooks@2.14.0) from_conda=(pre-commit=4.7.0 git-lfs=3.7.1)
  [ "$(cat "$folder/installed" 2>/dev/null)" = "${from_npm[*]} ${from_conda[*]}" ] && return
  # Their install scripts would put hooks into the repository around this folder.
  npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund "${from_npm[@]}"
  conda_create "$folder/conda" "${from_conda[@]}"
  echo "${from_npm[*]} ${from_conda[*]}" >"$folder/installed"
}

# A git that runs hooks from its config.
install_git() {
  local folder=$tools/git package=git=2.56.0
  [ "$(cat "$folder/installed" 2>/dev/null)" = "$package" ] && return
  conda_create "$folder" "$package"
  echo "$package" >"$folder/installed"
}

install_github_tools() {
  local folder=$tools/github packages=(gh=2.102.0 actionlint=1.7.12)
  [ "$(cat "$folder/installed" 2>/dev/null)" = "${packages[*]}" ] && return
  conda_create "$folder" "${packages[@]}"
  echo "${packages[*]}" >"$folder/installed"
}

# This bd needs a Dolt server and conda-forge has none, so MySQL stands in for it: see support/dolt-relay.mjs.
install_beads() {
  local folder=$tools/beads packages=(beads=0.62.0 mysql-server=9.6.0)
  [ "$(cat "$folder/installed" 2>/dev/null)" = "${packages[*]}" ] && return
  conda_create "$folder" "${packages[@]}"
  "$folder/bin/mysqld" --no-defaults --initialize-insecure --user="$(id -un)" --datadir="$folder/empty-database" \
    --innodb-redo-log-capacity=8M --innodb-doublewrite=OFF --log-error-verbosity=1 \
    --init-file="$here/support/dolt-tables.sql"
  echo "${packages[*]}" >"$folder/installed"
}

install_runners() {
  local folder=$tools/runners
  local from_npm=(jest@30 vitest@3 @vitest/coverage-v8@3 mocha@11 ava@6 tape@5 eslint@9 typescript@5)
  local from_conda=(python=3.13 pytest=9 go-nocgo=1.25 cmake=4 make)
  [ "$(cat "$folder/installed" 2>/dev/null)" = "${from_npm[*]} ${from_conda[*]}" ] && return
  npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund "${from_npm[@]}"
  conda_create "$folder/conda" "${from_conda[@]}"
  echo "${from_npm[*]} ${from_conda[*]}" >"$folder/installed"
}

# These drive the system's own Chromium.
install_browser_driver() {
  local folder=$tools/browser packages=(playwright-core@1.66.1 axe-core@4.14.1)
  [ "$(cat "$folder/installed" 2>/dev/null)" = "${packages[*]}" ] && return
  npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund "${packages[@]}"
  echo "${packages[*]}" >"$folder/installed"
}

install_clients
install_runners
install_browser_driver
install_beads
install_hook_managers
install_git
install_github_tools
