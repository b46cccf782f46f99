#!/usr/bin/env bash
# Provider conversion and BFCL scoring, on public data that is kept outside the project.
source "$(dirname "$0")/../suite.sh"

export TOOLCARD_DATA="${TOOLCARD_DATA:-../shared/data}"
if [[ ! -d $TOOLCARD_DATA ]]; then
  echo "Skipped: there is no data at $TOOLCARD_DATA. Set TOOLCARD_DATA to a folder with catalogs/ and bfcl/."
  exit 0
fi
prepared
TOOLCARD_SUITE=models npx vitest run
