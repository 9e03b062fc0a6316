#!/usr/bin/env bash
# Sets up on first use, rebuilds what changed, then runs pydoop-jobs. See ./run.sh --help.
set -euo pipefail

self=${BASH_SOURCE[0]}
[[ -L $self ]] && self=$(readlink -f "$self")
[[ $self == /* ]] || self=$PWD/${self#./}
root=${self%/*}
venv=$root/.venv
python=$venv/bin/python

# The optional dependencies that this command needs.
extra=base
case ${1-} in test | bench) extra=$1 ;; esac
if [[ $extra == base && $* == *hdfs://* ]]; then
    if [[ " $* " == *[\ =]local\ * ]] || ! [[ -n ${HADOOP_HOME-} || $(type -t hadoop) ]]; then
        extra=hdfs
    fi
fi

# Only shell built-ins run when everything is up to date.
environment_works() { [[ -x $python && -f $venv/checkout && $root -ef $(<"$venv/checkout") ]]; }
is_installed() { [[ $venv/has-$1 -nt $root/pyproject.toml ]]; }
is_built() {
    local file libraries=("$root"/{fastparse,pydoop_jobs/sandbox}/*.so)
    local names=${libraries[*]##*/}
    for file in "$root"/{setup.py,build_support/*.py,fastparse/*.{pyx,pxd,h},pydoop_jobs/sandbox/*.{pyx,map}}; do
        [[ $venv/built -nt $file ]] || return 1
        file=${file##*/}
        [[ $file != *.pyx || " $names" == *" ${file%pyx}"* ]] || return 1
    done
    [[ -f $root/pydoop_jobs/_bundled/pydoop/config.py ]]
}
is_ready() { environment_works && is_built && is_installed "$1"; }
is_writable() { [[ -w $root && (-w $venv || ! -e $venv) && (-w $venv.lock || ! -e $venv.lock) ]]; }

# A stderr that is closed or full is no reason to stop.
say() { echo "run.sh: $1" >&2 || true; }

fail() {
    say "$1"
    exit 1
}

quietly() {
    local output
    output=$("$@" 2>&1) && return
    tail -n 40 <<<"$output" >&2
    fail "set-up failed. It needs a C and C++ compiler, Python's headers and venv module (Debian: build-essential python3-dev python3-venv), and a package index."
}

find_python() {
    local name
    for name in ${PYTHON:+"$PYTHON"} python3 python3.{13,12,11,10}; do
        "$name" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null && echo "$name" && return
    done
    fail "Python 3.10 or later is needed. Put it on the PATH, or name it in \$PYTHON."
}

note_if_ctrl_c_can_be_held() {
    # From coreutils 8.31. It would take a path with a = in it for a variable.
    if [[ $python != *=* ]] && env --block-signal=INT true 2>/dev/null; then
        touch "$venv/holds-ctrl-c"
    fi
}

set_up() {
    local extra=$1
    flock 9 # another first run may be doing the same
    if ! environment_works; then
        say "setting up $venv (once; about a minute)"
        base=$(find_python)
        quietly "$base" -m venv --clear "$venv"
        quietly "$python" -m pip install 'setuptools>=77' 'Cython>=3.1' 'unearth>=0.17'
        echo "$root" >"$venv/checkout"
    fi
    note_if_ctrl_c_can_be_held
    cd "$root"
    if ! is_built; then
        say "compiling"
        quietly "$python" setup.py build_ext --inplace
        touch "$venv/built"
    fi
    if ! is_installed "$extra"; then
        say "installing dependencies"
        local target=.
        [[ $extra == base ]] || target=".[$extra]"
        PYDOOP_JOBS_BUILT=1 quietly "$python" -m pip install --no-build-isolation \
            --config-settings editable_mode=compat --editable "$target"
        touch "$venv/has-base" "$venv/has-$extra"
    fi
}

await_the_owner() {
    is_ready base && return
    [[ ! -r $venv.lock ]] || flock --shared 9 9<"$venv.lock" # they may be building it now
    is_ready base && return
    local otherwise="or run a copy of your own."
    [[ -x $python || ! -L $python ]] ||
        fail "the Python of $venv is out of your reach. Have its owner delete that folder and run run.sh with \$PYTHON naming one that all can read, $otherwise"
    fail "$root is not built, or has changed since, and you may not write there. Have its owner run $root/run.sh --version, $otherwise"
}

# An environment of this user's own, which sees the checkout's and holds only what that lacks.
use_own_extras() {
    local home=~
    local cache=${PYDOOP_JOBS_CACHE:-${XDG_CACHE_HOME:-$home/.cache}/pydoop-jobs} name=${root//\//_}
    [[ $cache == /* ]] || cache=$PWD/$cache
    shared=$venv
    venv=$cache/extras-$EUID${name:0:200}
    python=$venv/bin/python
    [[ -O $venv ]] && extras_work && is_installed "$extra" && return
    (
        umask 077
        mkdir -p "$venv" 2>/dev/null && [[ -O $venv && -w $venv && -w $cache ]] ||
            fail "this needs the extra '$extra', and you can install it neither in $root nor in $venv. Name a folder of your own in \$PYDOOP_JOBS_CACHE."
        add_own_extra 9>"$venv.lock" </dev/null
    )
}

extras_work() { environment_works && [[ $venv/checkout -nt $shared/checkout ]]; }

add_own_extra() {
    flock 9
    if ! extras_work; then
        quietly "$shared/bin/python" -I -m venv --clear --without-pip "$venv"
        quietly "$shared/bin/python" -I -c 'import pathlib, sys, sysconfig
own = pathlib.Path(sysconfig.get_path("purelib", vars={"base": sys.argv[1]}), "checkout.pth")
own.write_text("import site; site.addsitedir(%a)\n" % sysconfig.get_path("purelib"))' "$venv"
        note_if_ctrl_c_can_be_held
        echo "$root" >"$venv/checkout"
    fi
    if ! is_installed "$extra"; then
        say "installing the extra '$extra' for you, in $venv"
        "$python" -I "$root/build_support/extras.py" "$extra" >"$venv/requirements"
        quietly "$python" -I -m pip install --requirement "$venv/requirements"
        touch "$venv/has-$extra"
    fi
}

if ! is_ready "$extra"; then
    if ! is_writable; then
        await_the_owner
    elif [[ -O $venv || ! -e $venv ]]; then
        (set_up "$extra") 9>"$venv.lock" </dev/null
    elif ! is_ready base; then
        (set_up base) 9>"$venv.lock" </dev/null
    fi
    is_installed "$extra" || use_own_extras
fi

if [[ $extra == test ]]; then
    cd "$root"
    exec "$python" -m pytest "${@:2}"
fi
# Ctrl-C waits until the program can answer it: the interpreter's own start would print a traceback.
[[ ! -f $venv/holds-ctrl-c ]] || exec env --block-signal=INT "$python" -I -m pydoop_jobs "$@"
exec "$python" -I -m pydoop_jobs "$@"
