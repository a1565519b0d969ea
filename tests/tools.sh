# shellcheck shell=bash
# Sourced from the root of the checkout: installs the pinned development tools outside the system's
# folders, and puts them on the PATH.

export ASKQ_TOOLS=${ASKQ_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/askq/tools}
PATH=$ASKQ_TOOLS/python/bin:$PWD/node_modules/.bin:$PATH:$ASKQ_TOOLS/conda/bin

# The release that tests/e2e/release holds this checkout to.
RELEASE_COMMIT=dccb3d6
export ASKQ_RELEASE=$ASKQ_TOOLS/release-$RELEASE_COMMIT

# install_environment NAME REQUIREMENTS [VENV-OPTION...]
install_environment() {
    local folder=$ASKQ_TOOLS/$1
    cmp -s "$2" "$folder/installed" && return
    /usr/bin/python3 -m venv "${@:3}" "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check -r "$2"
    cp "$2" "$folder/installed"
}

# The system's packages stay visible: the tests use its pytest, pandas and drivers.
install_python_tools() {
    install_environment python tests/requirements.txt --system-site-packages
}

# Kept apart, since it needs a newer numpy than the system's pandas can load.
install_converter() {
    install_environment converter deploy/model/requirements.txt
}

# Where no llama.cpp can be had, its tests skip.
install_llama() {
    deploy/model/install-llama "$ASKQ_TOOLS" >"$ASKQ_TOOLS/llama-server-path" || true
}

install_node_tools() {
    cmp -s package-lock.json node_modules/installed && return
    npm ci --loglevel error --ignore-scripts --no-audit --no-fund
    cp package-lock.json node_modules/installed
}

install_oidc_provider() {
    local folder=$ASKQ_TOOLS/oidc
    cmp -s tests/oidc/package-lock.json "$folder/installed" && return
    mkdir -p "$folder"
    cp tests/oidc/package*.json "$folder"
    npm ci --prefix "$folder" --loglevel error --ignore-scripts --no-audit --no-fund
    cp tests/oidc/package-lock.json "$folder/installed"
}

# A shallow clone or an unpacked archive lacks the commit, and then the release's tests skip.
# Unoptimised and without symbols, since building it takes longer than testing with it.
install_release() {
    [[ -f $ASKQ_RELEASE/installed ]] && return
    git cat-file -e "$RELEASE_COMMIT^{commit}" 2>/dev/null || return 0
    mkdir -p "$ASKQ_RELEASE/source"
    git archive "$RELEASE_COMMIT" | tar -x -C "$ASKQ_RELEASE/source"
    cmake -S "$ASKQ_RELEASE/source" -B "$ASKQ_RELEASE/build" -G Ninja --log-level WARNING \
        -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O0
    cmake --build "$ASKQ_RELEASE/build" | sed '/^\[[0-9]*\/[0-9]*\] /d'
    touch "$ASKQ_RELEASE/installed"
}

# Programs that the distributions do not package. Without micromamba, the checks that need them skip.
install_conda_tools() {
    local packages=(actionlint docker-compose etcd kubernetes-client kubernetes-server seaweedfs)
    local stamp=$ASKQ_TOOLS/conda/installed
    command -v micromamba >/dev/null || return 0
    [[ -f $stamp && $(<"$stamp") == "${packages[*]}" ]] && return
    rm -rf "$ASKQ_TOOLS/conda"
    micromamba create --quiet --yes --prefix "$ASKQ_TOOLS/conda" --channel conda-forge "${packages[@]}"
    echo "${packages[*]}" >"$stamp"
}
