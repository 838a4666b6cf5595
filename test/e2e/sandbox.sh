#!/usr/bin/env bash
# Runs a command as root of a throwaway machine: private network, processes, mounts and cgroups.
# Nothing inside can reach this machine's sockets or network, and all of it ends with the command.
# Usage: sandbox.sh rootful|rootless COMMAND...
set -euo pipefail

NODE_ADDRESS=192.0.2.1
API_SERVICE_ADDRESS=10.96.0.1

# Prints "directory path" for each cgroup v1 hierarchy that this process is in.
hierarchies() {
  while IFS=: read -r _ controllers path; do
    [ -z "$controllers" ] || echo "${controllers#name=} ${path%/}"
  done </proc/self/cgroup
}

outside() {
  local kind=$1
  shift
  [ -n "$(hierarchies)" ] || { echo 'The sandbox needs cgroup v1 or hybrid cgroups.' >&2; exit 1; }
  SANDBOX=$(mktemp -d)
  export SANDBOX
  cgroups=()
  trap 'find "${cgroups[@]}" -depth -type d -delete; rm -rf "$SANDBOX"' EXIT
  while read -r directory path; do
    local parent=/sys/fs/cgroup/$directory$path
    cgroups+=("$parent/hostcaps-e2e-$$")
    mkdir "${cgroups[-1]}"
    [ "$directory" != cpuset ] || for file in cpuset.cpus cpuset.mems; do cat "$parent/$file" >"${cgroups[-1]}/$file"; done
  done < <(hierarchies)
  # systemd runs in the unified hierarchy.
  cgroups+=("/sys/fs/cgroup/unified$(sed -n 's/^0:://p' /proc/self/cgroup)/hostcaps-e2e-$$")
  mkdir "${cgroups[-1]}"

  local user=()
  [ "$kind" = rootful ] || user=(--user --map-root-user)
  (
    for cgroup in "${cgroups[@]}"; do echo "$BASHPID" >"$cgroup/cgroup.procs"; done
    exec unshare "${user[@]}" --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc "$0" inside "$@"
  )
}

inside() {
  local list
  list=$(hierarchies)
  mount -t sysfs sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r directory _; do
    mkdir "/sys/fs/cgroup/$directory"
    mount -t cgroup -o "${directory/#systemd/none,name=systemd}" cgroup "/sys/fs/cgroup/$directory"
  done <<<"$list"

  mount -t tmpfs tmpfs /run
  mkdir -p "$SANDBOX"/{var/lib,var/log,usr/libexec,tmp}
  cp -a /etc "$SANDBOX/etc" 2>/dev/null || true
  # As on some immutable systems, only /usr/lib has it.
  rm "$SANDBOX/etc/os-release"
  for directory in etc var/lib var/log usr/libexec; do mount --bind "$SANDBOX/$directory" "/$directory"; done
  export TMPDIR=$SANDBOX/tmp

  # The kubelet insists on these machine-wide values, so it gets private copies.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    local copy
    copy=$(mktemp)
    echo "${setting#*=}" >"$copy"
    [ ! -e "/proc/sys/${setting%=*}" ] || mount --bind "$copy" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared /

  ip link set lo up
  ip address add "$API_SERVICE_ADDRESS/32" dev lo
  ip link add node type veth peer name peer
  ip address add "$NODE_ADDRESS/24" dev node
  ip link set node up
  ip link set peer up

  # This shell stays as PID 1, to reap the shims.
  "$@"
}

if [ "$1" = inside ]; then inside "${@:2}"; else outside "$@"; fi
