#!/bin/sh
# Starts Fusion Lab on Linux and macOS. The first start installs what it needs into .venv-start, beside this file.
here=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd)
home="$here/.venv-start"
installer=${FUSION_LAB_UV_INSTALLER:-https://astral.sh/uv/install.sh}
export PYTHONPATH="$here"

fail() {
    printf '\nFusion Lab could not start. %s\n' "$1" >&2
    if [ -t 0 ]; then
        printf 'Press Enter to close this window. ' >&2
        read -r _
    fi
    exit 1
}

install() {
    network="Check the internet connection and that the disk has 2 GB free, then start again. Behind a proxy, set HTTPS_PROXY to its address."
    mkdir -p "$home" && [ -w "$home" ] || fail "It cannot write to $here. Move the folder to your Documents, and start again."
    uv=$(command -v uv || echo "$home/uv/uv")
    if ! "$uv" --version >/dev/null 2>&1; then
        echo "Fetching uv, which installs Python programs, from $installer. It goes into this folder only."
        curl -LsSf "$installer" -o "$home/get-uv.sh" || fail "uv could not be fetched with curl. $network"
        UV_UNMANAGED_INSTALL="$home/uv" sh "$home/get-uv.sh" || fail "uv could not be installed. $network"
    fi
    echo "Step 1 of 3: finding Python 3.11, or fetching it."
    "$uv" venv --no-project --allow-existing --python 3.11 "$home/python" || fail "Python could not be set up. $network"
    echo "Step 2 of 3: installing the libraries, about 200 MB. This happens once."
    (cd "$here" && "$uv" pip install --python .venv-start/python --reinstall --compile-bytecode -r requirements.txt -c constraints.txt) ||
        fail "The libraries could not be installed. $network"
    echo "Step 3 of 3: training the example on the first page."
    "$home/python/bin/python" -P -m fusion_lab.start --prepare || fail "The reason is above. $network"
    cp "$here/constraints.txt" "$home/installed.txt" || fail "$network"
}

[ -f "$here/app.py" ] || fail "Unpack the whole ZIP file first, then start it from the unpacked folder."
export UV_SYSTEM_CERTS=1 # a hospital's proxy is trusted by the system's certificates
if ! cmp -s "$here/constraints.txt" "$home/installed.txt" || [ ! -x "$home/python/bin/python" ]; then
    install >&2
fi
[ $# -eq 0 ] || exec "$home/python/bin/python" -P -m fusion_lab.cli "$@"
"$home/python/bin/python" -P -m fusion_lab.start || fail "The reason is above. To install afresh, delete $home and start again."
