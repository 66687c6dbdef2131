#!/usr/bin/env bash
# Builds this checkout for the GitHub Actions, once in a job, and sets the outputs `node` and `root`.
set -euo pipefail

# The same as `engines` in package.json.
least_major=20
least_minor=19

is_new_enough() {
  [[ "$("$1" --version 2>/dev/null)" =~ ^v([0-9]+)\.([0-9]+) ]] &&
    ((BASH_REMATCH[1] > least_major || (BASH_REMATCH[1] == least_major && BASH_REMATCH[2] >= least_minor)))
}

# actions/setup-node would change the Node of every later step, so an old one is passed over for one in the tool cache.
node=''
for candidate in "$(command -v node || true)" "${RUNNER_TOOL_CACHE:-}"/node/*/*/{bin/node,node.exe}; do
  if is_new_enough "$candidate"; then
    node=$candidate
    break
  fi
done
if [[ -z "$node" ]]; then
  echo "::error::railgauge needs Node $least_major.$least_minor or later. Add actions/setup-node before this step."
  exit 2
fi

# A copy is built, since the checkout of a local action is in the caller's workspace.
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
root="$RUNNER_TEMP/railgauge-$(cksum <<<"$checkout" | cut -d ' ' -f 1)"
if [[ ! -f "$root/.built" ]]; then
  echo '::group::Build railgauge'
  rm -rf "$root"
  mkdir -p "$root"
  for entry in "$checkout"/*; do
    case "${entry##*/}" in
      node_modules | dist | reports) ;;
      *) cp -R "$entry" "$root" ;;
    esac
  done
  (
    PATH="$(cd "$(dirname "$node")" && pwd):$PATH"
    cd "$root"
    npm ci --include=dev --ignore-scripts --no-audit --no-fund
    npm run build
  )
  touch "$root/.built"
  echo '::endgroup::'
fi
printf 'node=%s\nroot=%s\n' "$node" "$root" >>"$GITHUB_OUTPUT"

if [[ "${1:-}" == --add-to-path ]]; then
  mkdir -p "$root/bin"
  printf '#!/usr/bin/env bash\nexec %q %q "$@"\n' "$node" "$root/dist/cli/main.js" >"$root/bin/railgauge"
  chmod +x "$root/bin/railgauge"
  echo "$root/bin" >>"$GITHUB_PATH"
fi
