#!/bin/sh
# Finds a Julia and an llvm-config that suit RustLowering, and installs the one that is missing from
# conda-forge into deps/toolchain, or into the folder that RUSTLOWERING_TOOLCHAIN names.
#
#   toolchain.sh llvm-config        print the path of llvm-config
#   toolchain.sh portable-c++       print the path of a g++ for glibc 2.17, which has its gcc beside it
#   toolchain.sh run COMMAND...     run COMMAND with JLRS_JULIA_DIR and LLVM_CONFIG set;
#                                   the command `julia` stands for the Julia that was found
set -eu

JULIA_SERIES=1.12 JULIA_PACKAGE=julia=1.12.5
LLVM_SERIES=18.1 LLVM_PACKAGE=llvmdev=18.1.8
PORTABLE_PACKAGES="gxx_impl_linux-64=12.4 sysroot_linux-64=2.17"
LOCAL=${RUSTLOWERING_TOOLCHAIN:-$(CDPATH='' cd "$(dirname "$0")" && pwd)/toolchain}

say() { printf 'RustLowering: %s\n' "$*" >&2; }
fail() { say "$@"; exit 1; }

# Each check succeeds and sets $found, or fails and sets $problem.

check_julia() {
    problem="does not run"
    answer=$("$1" --startup-file=no --compile=min -O0 -e \
        'print(VERSION, " ", Base.libllvm_version, " ", dirname(Sys.BINDIR))' 2>/dev/null) || return
    version=${answer%% *} answer=${answer#* }
    llvm=${answer%% *} found=${answer#* }
    problem="is Julia $version with LLVM $llvm"
    case "$version $llvm" in "$JULIA_SERIES".*" $LLVM_SERIES".*) ;; *) return 1 ;; esac
    problem="has no C headers in $found/include/julia"
    [ -f "$found/include/julia/julia.h" ]
}

check_llvm() {
    problem="does not run"
    version=$("$1" --version 2>/dev/null) || return
    problem="is LLVM $version"
    case $version in "$LLVM_SERIES".*) ;; *) return 1 ;; esac
    problem="has no C++ headers (Debian and Ubuntu have them in llvm-${LLVM_SERIES%.*}-dev)"
    [ -f "$("$1" --includedir)/llvm/IR/PassManager.h" ] || return
    problem="is a build with assertions, whose layouts differ from those of Julia's LLVM"
    [ "$("$1" --assertion-mode)" = OFF ] || return
    found=$(command -v "$1")
    case $found in /*) ;; *) found=$PWD/$found ;; esac
}

check_compiler() {
    problem="does not run" found=$1
    "$1" --version >/dev/null 2>&1
}

# search CHECK NAME...: tries each program of one of these names on PATH, and lists those that do
# not suit in $rejected.
search() {
    check=$1 rejected=
    shift
    for name in "$@"; do
        rest=$PATH:
        while [ -n "$rest" ]; do
            candidate=${rest%%:*}/$name rest=${rest#*:}
            [ -x "$candidate" ] || continue
            "$check" "$candidate" && return
            rejected="$rejected $candidate $problem."
        done
    done
    return 1
}

# fall_back CHECK PREFIX PROGRAM PACKAGES WANTED ADVICE: uses the local installation, making it first
# if there is none that works.
fall_back() {
    [ -x "$2/bin/$3" ] && [ -f "$2/complete" ] && "$1" "$2/bin/$3" && return
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "found no $5.$rejected $6, or install micromamba, mamba or conda, with which" \
            "the build fetches it from conda-forge."
    say "found no $5.$rejected"
    say "installing $4 from conda-forge into $2; this takes a few minutes."
    rm -rf "$2"
    "$conda" create --yes --prefix "$2" --override-channels --channel conda-forge $4 >&2 ||
        fail "$conda could not install $4. $6."
    "$1" "$2/bin/$3" || fail "the newly installed $2/bin/$3 $problem."
    : >"$2/complete"
}

find_julia() {
    search check_julia julia ||
        fall_back check_julia "$LOCAL/julia" julia "$JULIA_PACKAGE" "Julia $JULIA_SERIES" \
            "Put Julia $JULIA_SERIES on PATH"
}

find_llvm() {
    if [ -n "${LLVM_CONFIG:-}" ]; then
        check_llvm "$LLVM_CONFIG" ||
            fail "LLVM_CONFIG names $LLVM_CONFIG, which $problem. Julia $JULIA_SERIES needs the" \
                "headers of LLVM $LLVM_SERIES: point LLVM_CONFIG at its llvm-config, or unset it."
    else
        search check_llvm "llvm-config-${LLVM_SERIES%.*}" llvm-config ||
            fall_back check_llvm "$LOCAL/llvm" llvm-config "$LLVM_PACKAGE" \
                "headers of LLVM $LLVM_SERIES" \
                "Install LLVM $LLVM_SERIES's development files and set LLVM_CONFIG to its llvm-config"
    fi
}

case ${1:-} in
llvm-config)
    find_llvm
    printf '%s\n' "$found"
    ;;
portable-c++)
    rejected=
    fall_back check_compiler "$LOCAL/portable" x86_64-conda-linux-gnu-g++ "$PORTABLE_PACKAGES" \
        "compilers for glibc 2.17" "Install $PORTABLE_PACKAGES in $LOCAL/portable"
    printf '%s\n' "$found"
    ;;
run)
    find_julia
    export JLRS_JULIA_DIR="$found"
    find_llvm
    export LLVM_CONFIG="$found"
    program=$2
    shift 2
    [ "$program" = julia ] && program=$JLRS_JULIA_DIR/bin/julia
    exec "$program" "$@"
    ;;
*) fail "usage: toolchain.sh llvm-config | portable-c++ | run COMMAND..." ;;
esac
