#!/usr/bin/env bash
# Runs `domestique update` from cron, whose PATH lacks the folder that install.sh uses.
default_folder=~/.local/bin
PATH=${DOMESTIQUE_BIN_DIR:-$default_folder}:$PATH:/usr/local/bin:/opt/homebrew/bin
if ! command -v domestique >/dev/null; then
  echo "Error: domestique is not in $PATH. Run install.sh, or set DOMESTIQUE_BIN_DIR to its folder." >&2
  exit 1
fi
exec domestique update "$@"
