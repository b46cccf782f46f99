#!/usr/bin/env bash
# The store's contract, replicas, faults and SQL cards, on a PostgreSQL cluster of the suite's own, on loopback.
# Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/../.."

programs() { { printf '%s\n' /usr/lib/postgresql/*/bin/pg_ctl | sort -rV; command -v pg_ctl; } | xargs ls -U 2>/dev/null | head -1 || true; }
as_root() { if ((EUID == 0)); then "$@"; else sudo -n "$@"; fi; }

if [[ -z $(programs) ]]; then
  if as_root true 2>/dev/null; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql
  else
    echo "PostgreSQL's server programs are missing. Install them, on Debian with: apt-get install postgresql" >&2
    exit 1
  fi
fi

TOOLCARD_POSTGRES_BIN=$(dirname "$(programs)")
export TOOLCARD_POSTGRES_BIN
[[ -f dist/cli/main.js ]] || npm run --silent build

# Starts the cluster, sets TOOLCARD_POSTGRES_URL, and removes the cluster afterwards.
TOOLCARD_SUITE=postgres node test/store/with-postgres.mjs npx vitest run "$@"
