#!/usr/bin/env bash
# Each stated limit, at its value and just past it, under a capped heap. Apart from `npm test`, since its inputs are large.
source "$(dirname "$0")/../suite.sh"

prepared
TOOLCARD_SUITE=limits npx vitest run
