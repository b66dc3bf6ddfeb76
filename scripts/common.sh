# shellcheck shell=bash
# Sourced by the other scripts.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=$root/.cache
tools=$cache/env/bin
packages=$cache/env/lib/python3.12/site-packages
export root cache tools packages
export POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off

say() {
    printf '%s\n' "$@" >&2
}

fail() {
    say "error: $1" "hint: $2"
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || {
        say "$output"
        return 1
    }
}

require_rust() {
    # rustup adds this folder to the PATH of new terminals only.
    have cargo || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    have cargo ||
        fail "cargo is not installed" "install Rust 1.95 or newer with rustup: https://rustup.rs"
    have cc ||
        fail "there is no C compiler" \
            "run 'sudo apt-get install build-essential' or 'sudo dnf install gcc'"
}

conda_client() {
    local client
    for client in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
        if have "$client"; then
            echo "$client"
            return
        fi
    done
    fail "micromamba, mamba or conda is needed to install PowerShell and Python into .cache/" \
        "put micromamba, a single file, on your PATH: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
}

# With `--test e2e` alone, cargo would leave out the providers' binaries, which those tests run.
build_tests() {
    cargo test --no-run --quiet --ignore-rust-version --workspace
}
