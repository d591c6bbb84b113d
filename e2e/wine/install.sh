#!/usr/bin/env bash
# Builds a small Windows in the folder given: Wine, Rust's library for it, and git, a shell and basic tools as Windows programs.
# They stand in for Git for Windows, whose shell does not run under Wine. Each part is built once.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
here=$PWD
target=x86_64-pc-windows-gnu
mkdir -p git/bin

# Debian 12's Wine is too old for Rust programs.
debian() {
    mmdebstrap --quiet --variant=extract --include=wine64,wine,dash,base-files,golang-mvdan-sh-dev trixie debian
    # The package's own set-up script, which is not run here, would mark this library as Wine's.
    zlib=debian/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll
    cp --remove-destination debian/usr/x86_64-w64-mingw32/lib/zlib1.dll $zlib
    printf 'Wine builtin DLL\0' | dd of=$zlib bs=1 seek=64 conv=notrunc status=none
}

sysroot() {
    micromamba create --yes --quiet --prefix "$here/build/rust" --channel conda-forge --no-deps "rust-src=$(rustc --version | cut -d' ' -f2)"
    library=$here/build/rust/lib/rustlib/src/rust/library
    out=$here/sysroot/lib/rustlib/$target/lib
    mkdir -p "$out"
    export RUSTC_BOOTSTRAP=1
    for part in rsbegin rsend; do
        rustc --target $target --emit obj -o "$out/$part.o" "$library/rtstartup/$part.rs"
    done
    CARGO_PROFILE_RELEASE_OPT_LEVEL=1 RUSTFLAGS="-Zforce-unstable-if-unmarked -L $out" cargo build --quiet --release --target $target \
        --manifest-path "$library/sysroot/Cargo.toml" --features backtrace,panic-unwind --target-dir build/std
    cp build/std/$target/release/deps/*.rlib "$out"
    find build/std/$target/release/deps -name '*.rmeta' -exec cp -t "$out" {} +
}

# Unpacks the source of a Debian package, and goes there.
debian_source() {
    mkdir -p "build/$1/lists/partial"
    cd "build/$1"
    sed -n '1s/^deb /deb-src /p' "$here/debian/etc/apt/sources.list" >sources.list
    apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/sources.list" -o Dir::Etc::sourceparts=- -o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD")
    "${apt[@]}" update
    "${apt[@]}" source --download-only "$1"
    tar -xf ./*.orig.tar.?z --strip-components 1
}

git_program() {
    debian_source git
    # It would ask for the name of each pipe, and Wine's have none.
    sed -i 's/-DDETECT_MSYS_TTY//' config.mak.uname
    make --silent -j2 git.exe uname_S=MINGW uname_R=10 MSYSTEM=MINGW64 CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar \
        RC='x86_64-w64-mingw32-windres -O coff' CFLAGS=-O0 LDFLAGS=-static prefix=/git \
        NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 NO_OPENSSL=1 USE_LIBPCRE= USE_GETTEXT_SCHEME= USE_NED_ALLOCATOR= HAVE_LIBCHARSET_H=
    for name in git git-receive-pack git-upload-pack; do cp git.exe "$here/git/bin/$name.exe"; done
    mkdir -p "$here/git/share/git-core/templates/hooks"
    install -D templates/info--exclude "$here/git/share/git-core/templates/info/exclude"
}

shell() {
    # Debian's package of this library leaves out what is for Windows.
    (debian_source golang-golang-x-sys && cp -R windows "$here/debian/usr/share/gocode/src/golang.org/x/sys")
    micromamba create --yes --quiet --prefix "$here/build/go" --channel conda-forge go-nocgo=1.26.3
    export GO111MODULE=off GOPATH=$here/debian/usr/share/gocode GOCACHE=$here/build/go-cache GOOS=windows CGO_ENABLED=0
    build/go/bin/gofmt -d "$scripts/sh.go"
    build/go/bin/go vet "$scripts/sh.go"
    build/go/bin/go build -o git/bin/sh.exe "$scripts/sh.go"
}

tools() {
    names=(cat cp dirname env head ln ls mkdir mv rm sleep touch tr yes)
    export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="--sysroot $here/sysroot" CARGO_PROFILE_DEV_DEBUG=0
    install=(cargo install --quiet --debug --locked --no-track --force --target "$target" --target-dir build/tools --root git)
    "${install[@]}" coreutils@0.12.0 --bin coreutils --no-default-features --features "${names[*]}"
    "${install[@]}" uu_grep@0.2.0
    "${install[@]}" sed@0.3.0
    for name in "${names[@]}"; do ln -f git/bin/coreutils.exe "git/bin/$name.exe"; done
}

node_program() {
    micromamba create --yes --quiet --prefix "$here/node" --platform win-64 --channel conda-forge nodejs=22.22.2
}

for part in debian sysroot git_program shell tools node_program; do
    [ ! -f "$part.built" ] || continue
    echo "Building $part"
    ("$part")
    touch "$part.built"
done
rm -rf build
