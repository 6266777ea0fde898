#!/bin/bash
# Runs a command with JAX, which `make test` does not install. The first argument chooses:
#   new  the newest JAX that we test;  old  the last whose programs TensorFlow 2.19 loads, with that.
set -euo pipefail
home=${VENV:-.venv}/jax-$1
case $1 in
  new) packages="jax==0.10.2 flax==0.12.8 flatbuffers absl-py" ;;
  old) packages="jax==0.5.3 flax==0.10.6 $(grep -E '^(tensorflow|keras)' tests/requirements.txt)" ;;
esac
shift
if [ ! -e "$home/installed" ]; then
  "${PYTHON:-/usr/bin/python3}" -m venv "$home"
  # shellcheck disable=SC2086
  "$home/bin/pip" install --quiet $packages
  touch "$home/installed"
fi
KERAS_BACKEND=jax PYTHONPATH=tests exec "$home/bin/python" "$@"
