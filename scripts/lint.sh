#!/usr/bin/env bash
# Checks all code, tests too. With --fix, only reformats it.
set -euo pipefail
cd "$(dirname "$0")/.."

cpp=()
while IFS= read -r file; do cpp+=("$file"); done < <(find src tests bench -name '*.cc' -o -name '*.h')
if [ "${1:-}" = --fix ]; then
  clang-format-19 -i "${cpp[@]}"
  black --quiet --line-length 110 scripts tests bench
  npm --prefix web --silent run format
  exit
fi

clang-format-19 --dry-run --Werror "${cpp[@]}"
black --quiet --check --diff --line-length 110 scripts tests bench
flake8 --max-line-length 110 --extend-ignore E203 scripts tests bench
mypy --strict --cache-dir build/mypy scripts bench
npm --prefix web --silent run lint
shellcheck .ci/run scripts/*.sh
/usr/bin/python3 scripts/check_layers.py src

# That preset compiles each folder as one unit, so its headers are parsed once. The largest start first.
cmake --preset sanitize --log-level=WARNING >/dev/null
find build/sanitize -name 'unity_*.cxx' -not -path '*/boost_json.dir/*' -not -path '*/fmt_once.dir/*' -print0 | xargs -0 ls -S |
  xargs -n 1 -P "$(getconf _NPROCESSORS_ONLN)" clang-tidy-19 --quiet -p build/sanitize 2>&1 |
  { grep -v 'warnings generated' || true; }
echo "lint: clean"
