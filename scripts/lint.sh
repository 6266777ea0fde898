#!/bin/sh
# Checks the format of all code, runs the linters, and type-checks the Python source.
set -eu
cd "$(dirname "$0")/.."
venv=${VENV:-.venv}
build=${BUILD:-build}

code() { find src tools include examples tests "$@"; }

code \( -name '*.cpp' -o -name '*.h' -o -name '*.c' \) -print0 |
  xargs -0 clang-format-22 --dry-run --Werror
"$venv/bin/ruff" format --check --quiet .
"$venv/bin/ruff" check --quiet .
"$venv/bin/mypy" python bench examples
code \( -name '*.cpp' -o -name '*.c' \) -print0 |
  xargs -0 -n 4 -P "$(nproc)" clang-tidy-22 -p "$build" --quiet
