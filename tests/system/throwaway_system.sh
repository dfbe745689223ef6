#!/bin/sh
# Usage: throwaway_system.sh DIRECTORY CHECKOUT, as the first process of new namespaces of every kind but user.
# Boots systemd on a copy-on-write view of this machine, with none of its services and without the checkout.
# DIRECTORY/shared is /mnt in there, and takes the services' logs.
set -eu
directory=$1 checkout=$2
root=$directory/layers/root

mkdir "$directory/layers"
mount -t tmpfs none "$directory/layers"
cd "$directory/layers"
mkdir changes work root
mount -t overlay none -o lowerdir=/,upperdir=changes,workdir=work root
cd "$root"

for hidden in "$checkout" /dev /run /tmp /etc/systemd /lib/systemd/system /lib/systemd/system-generators; do
  [ ! -d ".$hidden" ] || mount -t tmpfs -o mode=755 none ".$hidden"
done
chmod 1777 tmp
mount --bind "$directory/shared" mnt
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/stdin /dev/stdout /dev/stderr dev
ln -s pts/ptmx dev/ptmx

# The kernel's settings are the machine's, so systemd may only read them.
mount -t proc none proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro none sys
mount -t cgroup2 none sys/fs/cgroup

# Container images use these to keep packages from starting services or installing manual pages.
rm -f usr/sbin/policy-rc.d etc/dpkg/dpkg.cfg.d/*
# Indexing every manual page takes longer than the tests.
rm -f var/lib/man-db/auto-update

for target in sysinit basic multi-user network-online; do
  echo '[Unit]' >"lib/systemd/system/$target.target"
done
mkdir -p etc/systemd/system/service.d
printf '[Service]\nStandardOutput=append:/mnt/%%N.log\n' >etc/systemd/system/service.d/log.conf

ip link set lo up
mkdir old
pivot_root . old
umount --lazy /old
# Only now that the machine's mounts are gone. A service's sandbox needs it.
mount --make-rshared /
exec setpriv --bounding-set=-sys_module,-sys_time,-sys_boot,-sys_rawio \
  env -i container=test /lib/systemd/systemd --unit=multi-user.target
