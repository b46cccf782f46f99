#!/usr/bin/env bash
# The official MCP conformance suite, through the built gateway, for both eras.
# The suite needs Node 22 for its own process, so both are installed in a cache folder, apart from the project.
source "$(dirname "$0")/../suite.sh"

runtime="node-$(node -p 'process.platform')-$(node -p 'process.arch')"
modules=$(node scripts/install-aside.mjs conformance "$runtime@22" @modelcontextprotocol/conformance@0.2.0-alpha.12)
export CONFORMANCE_NODE="$modules/$runtime/bin/node"
export CONFORMANCE_PACKAGE="$modules/@modelcontextprotocol/conformance"

prepared
TOOLCARD_SUITE=conformance npx vitest run
