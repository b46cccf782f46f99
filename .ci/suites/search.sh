#!/usr/bin/env bash
# Hybrid search with a real local model, which is downloaded from the Hugging Face hub.
source "$(dirname "$0")/../suite.sh"

NODE_PATH=$(node scripts/install-aside.mjs embeddings @huggingface/transformers@4)
export NODE_PATH
prepared
TOOLCARD_SUITE=search npx vitest run
