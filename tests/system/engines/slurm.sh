#!/bin/bash
# A three-node Slurm in the current directory, until stdin closes. It is the first process of new namespaces.
set -eu
[ $$ = 1 ] || { echo "clusters.py runs this, in namespaces of its own" >&2; exit 2; }

ip link set lo up
# Slurm's getaddrinfo finds nothing while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo

mkdir state n1 n2 n3
export SLURM_CONF=$PWD/slurm.conf
cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$PWD/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/%n
SlurmctldPidFile=$PWD/controller.pid
SlurmdPidFile=$PWD/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
ReturnToService=2
KillWait=5
MessageTimeout=30
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=16821 CPUs=1 Features=red,old
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=16822 CPUs=2 Features=blue,old
NodeName=n3 NodeHostname=localhost NodeAddr=127.0.0.1 Port=16823 CPUs=1 Features=red,new
PartitionName=main Nodes=ALL Default=YES State=UP
CONF

mungekey --create --keyfile="$PWD/munge.key"
# Without --force it wants every user to be able to reach its socket.
munged --foreground --force --key-file="$PWD/munge.key" --socket="$PWD/munge.sock" --pid-file="$PWD/munge.pid" \
  --seed-file="$PWD/munge.seed" --origin=127.0.0.1 &
until [ -S munge.sock ]; do sleep 0.05; done
slurmctld -D -c &
for node in n1 n2 n3; do slurmd -D -N "$node" & done
until [ "$(sinfo --noheader --states=idle --format=%D)" = 3 ]; do sleep 0.1; done

touch ready
cat
