#!/usr/bin/env bash
# The console in Chromium, against the built gateway. CHROMIUM may name the browser; otherwise Debian's is installed.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ -z ${CHROMIUM:-} ]] && ! command -v chromium >/dev/null; then
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  [[ $EUID -eq 0 ]] || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
fi

CHROMIUM="${CHROMIUM:-$(command -v chromium)}" TOOLCARD_SUITE=console npx vitest run
