#!/usr/bin/env bash
# Toolcard as others get it: installed outside the checkout, from `npm pack` and from a git URL.
source "$(dirname "$0")/../suite.sh"

prepared
TOOLCARD_SUITE=install npx vitest run
