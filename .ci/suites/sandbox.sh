#!/usr/bin/env bash
# Sandboxed servers, through the built gateway, against loopback services and files that the tests make.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! { command -v bwrap && command -v socat && command -v rg; } >/dev/null; then
  as_root=$([[ $EUID -eq 0 ]] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq bubblewrap socat ripgrep >/dev/null
fi

TOOLCARD_SUITE=sandbox npx vitest run
