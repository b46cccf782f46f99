#!/usr/bin/env bash
# Sandboxed servers, through the built gateway, against loopback services and files that the tests make.
source "$(dirname "$0")/../suite.sh"

{ command -v bwrap && command -v socat && command -v rg; } >/dev/null || debian_install bubblewrap socat ripgrep

prepared
TOOLCARD_SUITE=sandbox npx vitest run
