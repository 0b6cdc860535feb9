#!/usr/bin/env bash
# Runs the named checks, or all of them, and fails at the end if any did.
# Usage: lint.sh [clang-format|clang-tidy|ruff|mypy|shellcheck|format]...
# `format` rewrites the files. Java is checked by javac -Xlint as part of the build.
source "$(dirname "$0")/common.sh"
cd "$FARO_ROOT"

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

check() {
    case $1 in
    clang-format) files '*.[ch]' '*.java' | xargs -0 clang-format-22 --dry-run --Werror ;;
    clang-tidy) files '*.c' | xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 --quiet -p "${FARO_BUILD:-build}" ;;
    ruff) "$FARO_VENV/bin/ruff" check --quiet && "$FARO_VENV/bin/ruff" format --quiet --check ;;
    mypy) "$FARO_VENV/bin/mypy" ;;
    shellcheck) files '*.sh' .ci/run | xargs -0 shellcheck --external-sources --source-path=SCRIPTDIR ;;
    format) files '*.[ch]' '*.java' | xargs -0 clang-format-22 -i && "$FARO_VENV/bin/ruff" format ;;
    *) fail "lint.sh: there is no check '$1'." ;;
    esac
}

(($#)) || set -- clang-format ruff mypy shellcheck clang-tidy
failed=()
for name; do
    echo "lint: $name"
    check "$name" || failed+=("$name")
done
((${#failed[@]} == 0)) || fail "Failed: ${failed[*]}"
