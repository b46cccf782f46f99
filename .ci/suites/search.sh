#!/usr/bin/env bash
# Hybrid search with a real local model, which is downloaded from the Hugging Face hub.
set -euo pipefail
cd "$(dirname "$0")/../.."

NODE_PATH=$(node scripts/install-aside.mjs embeddings @huggingface/transformers@4)
export NODE_PATH
TOOLCARD_SUITE=search npx vitest run
