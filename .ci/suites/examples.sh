#!/usr/bin/env bash
# The tutorial, the recipes, the demo and both examples, through many real processes: too slow for `npm test`.
set -euo pipefail
cd "$(dirname "$0")/../.."

node scripts/setup.mjs
TOOLCARD_SUITE=examples npx vitest run
