#!/usr/bin/env bash
# Servers that flood their output and clients that stop reading. Apart from `npm test`, since it moves over a gigabyte.
set -euo pipefail
cd "$(dirname "$0")/../.."

TOOLCARD_SUITE=floods npx vitest run
