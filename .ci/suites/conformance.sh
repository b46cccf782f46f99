#!/usr/bin/env bash
# The official MCP conformance suite, through the built gateway, for both eras.
# The suite needs Node 22 for its own process, so both are installed in a cache folder, apart from the project.
set -euo pipefail
cd "$(dirname "$0")/../.."

suite=0.2.0-alpha.12
home="${XDG_CACHE_HOME:-$HOME/.cache}/toolcard/conformance-$suite"
runtime="node-$(node -p 'process.platform')-$(node -p 'process.arch')"
export CONFORMANCE_NODE="$home/node_modules/$runtime/bin/node"
export CONFORMANCE_PACKAGE="$home/node_modules/@modelcontextprotocol/conformance"

if [[ ! -x $CONFORMANCE_NODE || ! -d $CONFORMANCE_PACKAGE ]]; then
  mkdir -p "$home"
  npm install --prefix "$home" --ignore-scripts --no-audit --no-fund --loglevel=error \
    "$runtime@22" "@modelcontextprotocol/conformance@$suite"
fi

TOOLCARD_SUITE=conformance npx vitest run
