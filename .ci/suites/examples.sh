#!/usr/bin/env bash
# The tutorial, the recipes, the demo and both examples, through many real processes: too slow for `npm test`.
source "$(dirname "$0")/../suite.sh"

prepared
TOOLCARD_SUITE=examples npx vitest run
