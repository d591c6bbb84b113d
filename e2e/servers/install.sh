#!/bin/sh
# Installs pinned builds of Ollama and llama.cpp, and a tiny model, into a scratch prefix: $LOOPGEN_E2E_SERVERS, or
# target/e2e-servers. It takes about 1.3 GB, and needs micromamba. Each part is installed again only when its pin changes.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${LOOPGEN_E2E_SERVERS:=$here/../../target/e2e-servers}"
prefix=$(cd "$LOOPGEN_E2E_SERVERS" && pwd)

if ! command -v micromamba >/dev/null; then
    printf 'error: micromamba is not installed\nhelp: see https://mamba.readthedocs.io\n' >&2
    exit 2
fi

# Several checkouts may share one prefix.
exec 9>"$prefix/.lock"
flock 9

is_installed() {
    [ "$(cat "$prefix/$1.installed" 2>/dev/null)" = "$2" ]
}

conda() {
    is_installed "$1" "$2" && return
    rm -rf "${prefix:?}/$1" "$prefix/$1.installed"
    micromamba create --yes --quiet --prefix "$prefix/$1" --override-channels --channel conda-forge "$2"
    echo "$2" >"$prefix/$1.installed"
}

# In one prefix, Ollama would load llama.cpp's libraries and crash.
conda ollama 'ollama=0.24.0=cpu*'
conda llama 'llama.cpp=9222=cpu*'

if ! is_installed model "$(cat "$here/model.sha256")"; then
    rm -rf "$prefix/model" "$prefix/model.installed"
    python3 -m venv --clear "$prefix/hub"
    "$prefix/hub/bin/pip" install --quiet --disable-pip-version-check huggingface_hub==2.8.0
    # shellcheck disable=SC2046 # The names have no spaces.
    HF_HOME="$prefix/hub/home" "$prefix/hub/bin/hf" download --quiet --local-dir "$prefix/model" \
        HuggingFaceTB/SmolLM2-135M-Instruct $(awk '{ print $2 }' "$here/model.sha256")
    (cd "$prefix/model" && sha256sum --check --quiet "$here/model.sha256")
    cp "$here/model.sha256" "$prefix/model.installed"
fi
