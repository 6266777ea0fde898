#!/bin/sh
# Checks the format of all code, runs the linters, and type-checks the Python source.
set -eu
cd "$(dirname "$0")/.."
venv=${VENV:-.venv}
build=${BUILD:-build}

code() { find src tools include python examples tests "$@"; }

code \( -name '*.cpp' -o -name '*.h' -o -name '*.c' \) -print0 |
  xargs -0 clang-format-22 --dry-run --Werror
"$venv/bin/ruff" format --check --quiet .
"$venv/bin/ruff" check --quiet .
"$venv/bin/mypy" python bench examples scripts
# The page's scripts share one scope, so they are linted as one, after the browser's names.
echo 'const {document, devicePixelRatio, innerHeight, innerWidth, ResizeObserver} = globalThis;' |
  cat - src/report/page/*.js |
  DENO_NO_UPDATE_CHECK=1 "$venv/bin/deno" lint --quiet --no-config --ext=js --rules-include=no-undef -
code -name '*.c' -print0 | xargs -0 -I FILE clang-tidy-22 --quiet FILE -- -std=c99 -D_DEFAULT_SOURCE -I include
# As the build compiles it, which leaves out only what protoc and CMake generate.
run-clang-tidy-22 -p "$build" -quiet -hide-progress '\.cpp$'
