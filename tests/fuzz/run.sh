#!/usr/bin/env bash
# Fuzzes a target under AddressSanitizer. Each tests/fuzz/target_NAME.py is a target.
# A case is a number that seeds its input, so a finding is replayed by starting from its number.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

if [[ $# -lt 2 || $# -gt 3 || ! -f tests/fuzz/target_$1.py ]]; then
    targets=$(cd tests/fuzz && echo target_*.py | sed 's/target_//g; s/\.py//g; s/ /|/g')
    echo "usage: tests/fuzz/run.sh $targets SECONDS [FIRST_CASE]" >&2
    exit 2
fi

python=.venv/bin/python
work=$PWD/build/fuzz
./run.sh test --version >/dev/null
mkdir -p "$work"

build() {
    export CFLAGS="-O1 -fsanitize=address -fno-omit-frame-pointer" LDFLAGS=-fsanitize=address
    "$python" setup.py build_ext --build-lib "$work/lib" --build-temp "$work/temp" &&
        cp fastparse/*.py "$work/lib/fastparse" || return
    # LZ4's decoder is C, so it is instrumented too. Snappy's is Rust.
    [[ -d $work/site/lz4 ]] || PYLZ4_USE_SYSTEM_LZ4=false "$python" -m pip install --no-cache-dir \
        --no-binary lz4 --target "$work/site" "lz4==$("$python" -c 'import lz4; print(lz4.__version__)')"
}
(build) >"$work/build.log" 2>&1 || {
    tail -n 40 "$work/build.log" >&2
    exit 1
}

# libstdc++ is preloaded too, or the sanitizer cannot follow an exception thrown by a C++ library.
preload="$("${CC:-gcc}" -print-file-name=libasan.so) $("${CC:-gcc}" -print-file-name=libstdc++.so)"
options=detect_leaks=0:malloc_context_size=4:quarantine_size_mb=64:max_allocation_size_mb=512
last_case=$work/$1.case
rm -f "$last_case"
LD_PRELOAD=$preload ASAN_OPTIONS=$options \
    PYTHONMALLOC=malloc PYTHONPATH=$work/lib:$work/site:$PWD/tests \
    "$python" tests/fuzz/driver.py "$last_case" "$@" || {
    [[ -s $last_case ]] && echo "replay with: tests/fuzz/run.sh $1 0 $(tr -d ' ' <"$last_case")" >&2
    exit 1
}
