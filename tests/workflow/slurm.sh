#!/usr/bin/env bash
# Start a one-node Slurm with a pretend GPU, then run the arguments. The caller provides fresh
# network, mount and PID namespaces, so the daemons see only loopback and end with this script.
set -euo pipefail
ip link set lo up
ip addr add 127.0.0.2/8 dev lo

# The executor plugin hides SLURM_CONF from srun, so the files must be in the default place.
mount -t tmpfs none /etc/slurm
mount -t tmpfs -o mode=755 none /run
mkdir /run/munge /run/state /run/spool
host=$(hostname -s)
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/slurmd.log
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=5
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
echo "Name=gpu File=/dev/null" >/etc/slurm/gres.conf

mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld
slurmd
for _ in $(seq 60); do
    [ "$(sinfo --noheader --format %T 2>/dev/null)" = idle ] && break
    sleep 0.5
done
"$@"
