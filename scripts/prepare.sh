#!/usr/bin/env bash
# Builds the npm package. npm runs this after an install in a checkout, before it packs, and in its clone of a git URL.
set -euo pipefail

if [[ $PWD == */_cacache/tmp/git-clone* && ${npm_config_global:-} == true ]]; then
  # For `npm install -g <git URL>`, npm lets -g leak into the install that should fetch our build tools. That
  # fetches none, and leaves a link to this temporary clone where the package is about to be unpacked.
  destination=${npm_config_global_prefix:?}/lib/node_modules/domestique
  if [[ -L $destination && $destination -ef . ]]; then
    rm "$destination"
    mkdir "$destination"
  fi
  [ -d node_modules ] || npm ci --global=false --prefix=. --include=dev --no-audit --no-fund
fi

# `npm pack` in a fresh clone would otherwise write a package with no program in it.
if [[ ${npm_command:-} == @(pack|publish) && ! -x node_modules/.bin/bun ]]; then
  npm ci --include=dev --dry-run=false --no-audit --no-fund >&2
fi

# `npm install --omit=dev` has no bundler, and needs no bundle.
[ ! -x node_modules/.bin/bun ] || node_modules/.bin/bun scripts/build.ts --npm-only
