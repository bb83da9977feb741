#!/bin/bash
# usage: check_symbols.sh BUILD
#
# Fails if two static libraries that one program could link define the same global. The linker
# would take whichever came first, and say nothing.
set -euo pipefail
cd "$1"
for layer in agent client coordinator; do
    find common proto "$layer" -name '*.a' -exec nm --extern-only --defined-only --portability -A {} + |
        awk '$3 ~ /^[BDRT]$/ && $2 in place { print $2, "is in", place[$2], "and", $1; failed = 1 }
             $3 ~ /^[BDRT]$/ { place[$2] = $1 }
             END { exit failed || NR == 0 }'
done
