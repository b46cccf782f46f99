#!/usr/bin/env bash
# Hybrid search with a real local model, which is downloaded from the Hugging Face hub.
set -euo pipefail
cd "$(dirname "$0")/../.."

TOOLCARD_SUITE=search npx vitest run
