#!/bin/sh
# Installs the pinned agent CLIs, Python tools, cosign and git into a scratch prefix: $LOOPGEN_E2E_TOOLS, or target/e2e-tools.
# The test runners go into its folder `runners`; Go, Maven and Gradle, and PowerShell, only if $LOOPGEN_E2E_SLOW is set.
# Each part is installed again only when its pins have changed.
#
# To move a pin, edit tools/package.json and run `npm install --package-lock-only --omit-lockfile-registry-resolved`
# beside it, or upgrade the package in the prefix and write `pip freeze` to tools/requirements.txt. The runners' pins are in
# runners/tools, and the formatters' in formatters.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${LOOPGEN_E2E_TOOLS:=$here/../target/e2e-tools}"
prefix=$(cd "$LOOPGEN_E2E_TOOLS" && pwd -P)

# Several checkouts may share one prefix.
exec 9>"$prefix/.lock"
flock 9

if ! cmp -s "$here/tools/package-lock.json" "$prefix/npm.installed"; then
    rm -f "$prefix/npm.installed"
    cp "$here/tools/package.json" "$here/tools/package-lock.json" "$prefix"
    # Install scripts would see the caller's environment. Only Claude Code needs its own, to put its binary in place.
    npm ci --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel=error
    env -i HOME="$prefix" "$(node -p process.execPath)" "$prefix/node_modules/@anthropic-ai/claude-code/install.cjs"
    cp "$here/tools/package-lock.json" "$prefix/npm.installed"
fi

# from_npm FOLDER PINS
from_npm() {
    ! cmp -s "$2/package-lock.json" "$1/npm.installed" || return 0
    rm -f "$1/npm.installed"
    mkdir -p "$1"
    cp "$2/package.json" "$2/package-lock.json" "$1"
    npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund --loglevel=error
    cp "$2/package-lock.json" "$1/npm.installed"
}
from_npm "$prefix/runners" "$here/runners/tools"
from_npm "$prefix/formatters" "$here/formatters"

# from_pip FOLDER REQUIREMENTS [PYTHON]
from_pip() {
    ! cmp -s "$2" "$1/pip.installed" || return 0
    rm -f "$1/pip.installed"
    "${3:-python3}" -m venv --clear "$1/python"
    "$1/python/bin/pip" install --quiet --disable-pip-version-check --no-deps -r "$2"
    "$1/python/bin/pip" check --disable-pip-version-check >&2
    cp "$2" "$1/pip.installed"
}
from_pip "$prefix" "$here/tools/requirements.txt"
from_pip "$prefix/runners" "$here/runners/tools/requirements.txt"

# For the tests in which pip builds a package, with no network.
setuptools=84.2.1
if [ ! -f "$prefix/wheels/setuptools-$setuptools-py3-none-any.whl" ]; then
    "$prefix/python/bin/pip" download --quiet --disable-pip-version-check --dest "$prefix/wheels" "setuptools==$setuptools"
fi

# from_conda FOLDER PINS
from_conda() {
    [ "$(cat "$prefix/$1.installed" 2>/dev/null)" != "$2" ] || return 0
    if ! command -v micromamba >/dev/null; then
        printf 'error: micromamba is not installed\nhelp: the tests take %s from conda-forge with it\n' "$2" >&2
        exit 2
    fi
    rm -rf "${prefix:?}/$1.installed" "${prefix:?}/$1"
    # shellcheck disable=SC2086 # Each pin is a word.
    micromamba create --quiet --yes --prefix "$prefix/$1" --override-channels --channel conda-forge $2 >&2
    echo "$2" >"$prefix/$1.installed"
}
from_conda conda cosign=3.0.4
# One that takes hooks from its settings.
from_conda git git=2.56.0
# One from before `gh pr edit` worked again, and a recent one.
from_conda gh-old gh=2.70.0
from_conda gh-new gh=2.102.0
# With an older Python, mdformat cannot be told to pass files over.
from_conda formatters/conda python=3.13.16
from_pip "$prefix/formatters" "$here/formatters/requirements.txt" "$prefix/formatters/conda/bin/python"
from_conda runners/quick "bun=1.3.11 cargo-nextest=0.9.132 just=1.48.1 uv=0.12.21"
from_conda runners/node nodejs=26.10.0
if [ -n "${LOOPGEN_E2E_SLOW:-}" ]; then
    from_conda runners/go go-nocgo=1.26.3
    from_conda powershell powershell=7.6.6
    from_conda runners/java "gradle=9.3.1 maven=3.9.16 openjdk=21"
fi
