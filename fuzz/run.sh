#!/usr/bin/env bash
# Fuzzes each named target (default: all) for ten minutes, or for FUZZ_SECONDS.
# Needs a nightly toolchain and `cargo install cargo-fuzz`. Bunhill has no unsafe code, so no sanitizer is used.
set -euo pipefail
cd "$(dirname "$0")"

targets=("$@")
((${#targets[@]})) || targets=(text design yaml)
for target in "${targets[@]}"; do
    mkdir -p "corpus/$target"
    cp "seeds/$target"/* "corpus/$target"
    [[ $target != text ]] || cp ../tests/fixtures/{formats/*.{txt,tsv,gct,gpr},sequence/small.*} corpus/text
    cargo +nightly fuzz run --fuzz-dir . --sanitizer none --codegen-units 16 "$target" -- \
        -max_total_time="${FUZZ_SECONDS:-600}" -max_len=2048 -timeout=60 -print_final_stats=1
done
