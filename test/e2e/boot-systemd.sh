#!/usr/bin/env bash
# Boots systemd as PID 1 on the root directory $1, which holds only what the test put there.
# Run under `unshare --mount --pid --cgroup`, inside sandbox.sh.
set -euo pipefail
root=$1

mount --make-rprivate /
mount --bind "$root" "$root"
cd "$root"
mkdir -p usr proc sys dev run tmp var/tmp var/log old whole-proc local overlay/{changes/bin,work} units
for directory in bin sbin lib lib64; do ln -s "usr/$directory" "$directory"; done
# /usr can be written to, and this machine's stays as it is. These devices hide its Node.js.
for name in node nodejs npm npx; do mknod "overlay/changes/bin/$name" c 0 0; done
mount -t overlay -o lowerdir=/usr,upperdir=overlay/changes,workdir=overlay/work overlay usr
mount --bind local usr/local
mount --bind units usr/lib/systemd/system
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
# A user namespace may mount /proc only where one is already in full view.
mount -t proc proc whole-proc
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs tmpfs dev
for device in null zero full random urandom tty; do cp -a "/dev/$device" dev/; done
mkdir dev/pts dev/shm
mount -t devpts -o newinstance devpts dev/pts
ln -s pts/ptmx dev/ptmx

pivot_root . old
umount --lazy /old
exec env -i container=hostcaps-e2e SYSTEMD_UNIT_PATH=/etc/systemd/system:/usr/lib/systemd/system \
  /usr/lib/systemd/systemd --unit=multi-user.target
