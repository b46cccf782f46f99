#!/usr/bin/env bash
# Clients and servers of the Python and Go SDKs, and a FastMCP server, through the built gateway.
# Needs python3 (3.10 or later) and go. What it installs and builds goes to a cache folder, apart from the project.
source "$(dirname "$0")/../suite.sh"

suite=test/suites/interop
export INTEROP_HOME="${XDG_CACHE_HOME:-$HOME/.cache}/toolcard/interop"
mkdir -p "$INTEROP_HOME/go"

go build -C "$suite/go" -buildvcs=false -o "$INTEROP_HOME/go/" ./... &
building=$!

venv="$INTEROP_HOME/python"
if ! cmp -s "$suite/python/requirements.txt" "$venv/requirements.txt"; then
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$suite/python/requirements.txt"
  cp "$suite/python/requirements.txt" "$venv/"
fi
wait "$building"

prepared
TOOLCARD_SUITE=interop npx vitest run
