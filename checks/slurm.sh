#!/usr/bin/env bash
# A real Slurm on this machine, with two pretend GPUs, in namespaces whose only network is loopback.
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. Runs its arguments there.
set -euo pipefail
if [ -z "${INSIDE_NAMESPACES:-}" ]; then
    INSIDE_NAMESPACES=1 exec unshare --net --uts --mount --pid --fork --mount-proc "$0" "$@"
fi

ip link set lo up
ip address add 127.0.0.2/8 dev lo  # without a second address, getaddrinfo offers none
hostname localhost
for folder in /etc/slurm /run/munge; do
    mkdir -p $folder
    mount -t tmpfs -o mode=755 none $folder
done
cd /etc/slurm
mkdir state spool
for gpu in 0 1; do
    mknod gpu$gpu c 1 3
    echo "Name=gpu File=/etc/slurm/gpu$gpu" >>gres.conf
done
cat >slurm.conf <<END
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
StateSaveLocation=/etc/slurm/state
SlurmdSpoolDir=/etc/slurm/spool
SlurmctldPidFile=/etc/slurm/slurmctld.pid
SlurmdPidFile=/etc/slurm/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
MinJobAge=3600
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=24000 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES State=UP
END
mungekey --create --keyfile=/etc/slurm/munge.key
munged --force --key-file=/etc/slurm/munge.key --log-file=/etc/slurm/munge.log --seed-file=/etc/slurm/munge.seed
slurmctld
slurmd
for _ in $(seq 30); do
    sinfo --noheader --format=%T 2>/dev/null | grep -q '^idle$' && break
    sleep 1
done
cd "$OLDPWD"
"$@"  # the daemons end with the namespace
