#!/usr/bin/env bash
# Installs what the named groups (build, package, test, lint, bench) need and this machine lacks.
# Nothing is ever removed, and no service is started: see unpack().
set -euo pipefail
cd "$(dirname "$0")/.."
deps=$PWD/build/deps

# No associative arrays: macOS has bash 3.2.
installed_for() {
  case $1 in
    build) echo g++ cmake ninja-build ccache pkgconf ca-certificates libfmt-dev libexpected-dev libyaml-dev \
      libcurl4-openssl-dev libcli11-dev zlib1g-dev libzstd-dev libutf8proc-dev libpugixml-dev \
      libabsl-dev libsodium-dev libre2-dev libprotozero-dev libjemalloc-dev tzdata ;;
    package) echo dpkg-dev file ;;
    test) echo libgtest-dev libgmock-dev librapidcheck-dev python3 python3-pytest python3-yaml openssl zstd \
      chromium fonts-noto-cjk golang-go clang-19 libclang-rt-19-dev \
      python3-jsonschema python3-markdown-it python3-html5lib \
      dpkg-dev file zsh fish man-db groff-base ;;
    lint) echo clang-format-19 clang-tidy-19 shellcheck black flake8 mypy ;;
    bench) echo python3 python3-yaml jq chromium wrk golang-go ;;
    *) echo "setup: there is no group '$1'" >&2 && return 1 ;;
  esac
}

unpacked_for() {
  case $1 in
    build) echo libboost1.81-dev ;;
    test) echo prometheus prometheus-alertmanager victoria-metrics tinyproxy-bin ;;
    bench) echo prometheus ;;
  esac
}

is_debian_12() {
  grep -qx 'ID=debian' /etc/os-release 2>/dev/null && grep -qx 'VERSION_ID="12"' /etc/os-release
}

as_root() {
  if [ "$(id -u)" -eq 0 ]; then
    "$@"
  elif command -v sudo >/dev/null; then
    echo "setup: asking for sudo to run: $*" >&2
    sudo "$@"
  else
    echo "setup: sudo is not installed. Run this as root, then try again:" >&2
    echo "  $*" >&2
    exit 1
  fi
}

install_missing() {
  local package missing=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  as_root sh -c "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
--no-remove --no-install-recommends ${missing[*]}"
}

# Installing Boost 1.81 would remove Boost 1.74 and all that needs it, and the servers' packages would
# start services. So these are unpacked into the build folder.
unpack() {
  local package=$1
  [ ! -e "$deps/$package.done" ] || return 0
  echo "setup: unpacking $package into build/deps" >&2
  mkdir -p "$deps"
  (
    cd "$deps"
    apt-get download -qq "$package" 2>/dev/null || {
      as_root apt-get update -qq
      apt-get download -qq "$package"
    }
    dpkg -x "$package"_*.deb .
    rm "$package"_*.deb
    touch "$package.done"
  )
}

# Debian has no kube-apiserver. Without one, the tests that need it are skipped and say why.
fetch_kubernetes() {
  [ ! -e "$deps/kubernetes.done" ] || return 0
  if command -v kube-apiserver >/dev/null && command -v etcd >/dev/null && command -v kubectl >/dev/null; then
    return 0
  fi
  command -v micromamba >/dev/null || return 0
  echo "setup: fetching Kubernetes and etcd into build/deps" >&2
  rm -rf "$deps/kubernetes"
  micromamba create -q -y -p "$deps/kubernetes" -c conda-forge \
    kubernetes-server=1.34 kubernetes-client=1.34 etcd >/dev/null
  touch "$deps/kubernetes.done"
}

fetch_helm() {
  if [ -e "$deps/helm.done" ] || command -v helm >/dev/null || ! command -v micromamba >/dev/null; then return 0; fi
  echo "setup: fetching Helm into build/deps" >&2
  rm -rf "$deps/helm"
  micromamba create -q -y -p "$deps/helm" -c conda-forge kubernetes-helm=4 >/dev/null
  touch "$deps/helm.done"
}

# The build needs only the page's own packages. Tests and linters need them all.
install_web_packages() {
  local wanted=$1 stamp
  if ! command -v npm >/dev/null && is_debian_12; then install_missing nodejs npm; fi
  stamp=web/node_modules/.installed-$(cksum <web/package-lock.json | cut -d ' ' -f 1)
  if [ -e "$stamp-all" ] || [ -e "$stamp-$wanted" ]; then return 0; fi
  echo "setup: installing the web packages into web/node_modules" >&2
  local omit=--include=dev
  [ "$wanted" = all ] || omit=--omit=dev
  npm --prefix web ci "$omit" --no-audit --no-fund --loglevel=error >/dev/null
  touch "$stamp-$wanted"
}

case $* in
  build | package) install_web_packages build ;;
  *) install_web_packages all ;;
esac
for group in "$@"; do
  to_install=$(installed_for "$group")
  to_unpack=$(unpacked_for "$group")
  if is_debian_12; then
    # shellcheck disable=SC2086 # A list of words.
    install_missing $to_install
    for package in $to_unpack; do unpack "$package"; done
  else
    echo "setup: this is not Debian 12, so nothing is installed for you." >&2
    echo "  For '$group', install your system's versions of: $to_install $to_unpack" >&2
  fi
  if [ "$group" = test ]; then
    fetch_kubernetes
    fetch_helm
  fi
done
