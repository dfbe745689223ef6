# What the tests of pools need. Sourced after scripts/install.sh.
# shellcheck shell=bash disable=SC2034,SC2154

slurm_packages=(slurmctld slurmd slurm-client munge iproute2)
kubernetes_packages=(containerd runc busybox-static iproute2 openssl)

# tests/system/clusters.py names this directory too.
kubernetes_version=1.34.3
kubernetes_prefix=$cache/kubernetes-$kubernetes_version

# Debian starts a service as it installs it, but the tests run their own. One that was there before is left alone.
install_without_services() {
  local package services=() as_root=()
  for package in "$@"; do
    case $package in
      slurmctld | slurmd | munge | containerd) is_installed "$package" || services+=("$package") ;;
    esac
  done
  install_packages "$@"
  [ ${#services[@]} -gt 0 ] && [ -d /run/systemd/system ] && command -v apt-get >/dev/null || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" systemctl disable --now "${services[@]}"
}

install_slurm() {
  install_without_services "${slurm_packages[@]}"
}

# Debian has no API server or kubelet.
install_kubernetes() {
  install_without_services "${kubernetes_packages[@]}"
  [ -x "$kubernetes_prefix/bin/kubelet" ] && return
  if ! command -v micromamba >/dev/null; then
    echo "The Kubernetes test needs micromamba, to install Kubernetes from conda-forge." >&2
    return 1
  fi
  echo "Installing Kubernetes $kubernetes_version into $kubernetes_prefix" >&2
  micromamba create --yes --quiet --prefix "$kubernetes_prefix" --channel conda-forge etcd=3.4.16 \
    "kubernetes-server=$kubernetes_version" "kubernetes-node=$kubernetes_version" \
    "kubernetes-client=$kubernetes_version" >&2
}
