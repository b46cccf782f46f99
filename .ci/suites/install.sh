#!/usr/bin/env bash
# Toolcard as others get it: installed outside the checkout, from `npm pack` and from a git URL.
set -euo pipefail
cd "$(dirname "$0")/../.."

TOOLCARD_SUITE=install npx vitest run
