#!/usr/bin/env bash
# Runs each fuzz target, or those named, under libFuzzer with ASan and UBSan.
#
#   FUZZ_SECONDS=600 tests/fuzz/run.sh frames streams
#
# An input that breaks a target is left in build/fuzz/findings/<target>/. Once the fault is fixed,
# move it to tests/fuzz/findings/<target>/, from where every test run replays it.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=$PWD/build/fuzz

targets=("$@")
if ((${#targets[@]} == 0)); then
    for source in tests/fuzz/fuzz_*.c; do
        name=$(basename "$source" .c)
        targets+=("${name#fuzz_}")
    done
fi

cmake -B "$build" -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang-22 -DFARO_FUZZ=ON \
    -DFARO_SANITIZE=address,undefined \
    -DCMAKE_C_FLAGS="-fsanitize=fuzzer-no-link -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"
cmake --build "$build" --target "${targets[@]/#/fuzz_}"

TIMEFORMAT='%0R s wall, %0U s user, %0S s system'
for name in "${targets[@]}"; do
    mkdir -p "$build/corpus/$name" "$build/findings/$name"
    corpora=("$build/corpus/$name")
    [[ -d tests/fuzz/findings/$name ]] && corpora+=("tests/fuzz/findings/$name")
    log=$build/$name.log
    echo "== $name"
    # The cap on one allocation shows a forged length being believed. zstd's window may be 128 MiB.
    if ! time FARO_FUZZ_SEEDS=${corpora[0]} "$build/tests/fuzz/fuzz_$name" "${corpora[@]}" \
        -max_total_time="${FUZZ_SECONDS:-30}" -max_len=16384 -timeout=120 -malloc_limit_mb=160 \
        -artifact_prefix="$build/findings/$name/" 2>"$log"; then
        tail -n 60 "$log"
        exit 1
    fi
    grep -E '^#[0-9]+\s+DONE' "$log"
done
