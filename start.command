#!/bin/sh
# Starts Fusion Lab on macOS, where a double-click opens this file in Terminal.
exec sh "$(dirname -- "$0")/start.sh" "$@"
