#!/usr/bin/env bash
# The console in Chromium, against the built gateway. CHROMIUM may name the browser; otherwise Debian's is installed.
source "$(dirname "$0")/../suite.sh"

[[ -n ${CHROMIUM:-} ]] || command -v chromium >/dev/null || debian_install chromium fonts-dejavu-core

prepared
CHROMIUM="${CHROMIUM:-$(command -v chromium)}" TOOLCARD_SUITE=console npx vitest run
