#!/usr/bin/env bash
# The store's contract, replicas, faults and SQL cards, on a PostgreSQL cluster of the suite's own, on loopback.
# Arguments go to vitest.
source "$(dirname "$0")/../suite.sh"

programs() { { printf '%s\n' /usr/lib/postgresql/*/bin/pg_ctl | sort -rV; command -v pg_ctl; } | xargs ls -U 2>/dev/null | head -1 || true; }
[[ -n $(programs) ]] || debian_install postgresql
command -v bwrap >/dev/null || debian_install bubblewrap

TOOLCARD_POSTGRES_BIN=$(dirname "$(programs)")
export TOOLCARD_POSTGRES_BIN

prepared
# Starts the cluster, sets TOOLCARD_POSTGRES_URL, and removes the cluster afterwards.
TOOLCARD_SUITE=postgres node test/store/with-postgres.mjs npx vitest run "$@"
