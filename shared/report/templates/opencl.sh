#!/bin/sh
# Builds repro.c in a temporary folder and runs it. OCL_ICD_VENDORS can choose the runtime.
cd "$(dirname "$0")" && built=$(mktemp -d) || exit 2
trap 'rm -r "$built"' EXIT
${CC:-cc} repro.c -o "$built/repro" -lm "${OPENCL_LIBRARY:--l:libOpenCL.so.1}" || exit 2
"$built/repro" "$@"
