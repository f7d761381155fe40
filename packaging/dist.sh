#!/bin/bash
# Usage: packaging/dist.sh [FOLDER]
# Writes FOLDER/bunhill-VERSION-SYSTEM.tar.gz and its checksum. FOLDER is dist by default.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-$root/dist}"
folder=$(cd "${1:-$root/dist}" && pwd)
cd "$root"
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
mkdir -p "$staging/tree/bin"

# On Linux the C library is linked in, so that the programs run on clusters with an older one than this machine's.
# The flags go to the last step alone, and the release build's libraries are reused.
link=(-C strip=symbols)
[ "$(uname -s)" != Linux ] || link+=(-C target-feature=+crt-static)
for source in bunhill crates/bunhill/src/bin/*.rs; do
  program=$(basename "$source" .rs)
  "${CARGO:-cargo}" rustc --release --locked --package bunhill --bin "$program" -- "${link[@]}"
  cp "${CARGO_TARGET_DIR:-target}/release/$program" "$staging/tree/bin/"
done
packaging/install-share.sh "$staging/tree"

name=bunhill-$("$staging/tree/bin/bunhill" --version | cut -d ' ' -f 2)-$(uname -m)-$(uname -s | tr '[:upper:]' '[:lower:]')
mv "$staging/tree" "$staging/$name"
tar -C "$staging" -czf "$staging/$name.tar.gz" "$name"
mv "$staging/$name.tar.gz" "$folder/"
(cd "$folder" && shasum -a 256 "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$folder/$name.tar.gz"
