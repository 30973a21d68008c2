# Slurm. Fill in the account and the partition; the rest can stay.
default-resources:
  slurm_account: your_account
  slurm_partition: your_partition
  mem_mb: 2000
  runtime: 15

executor: slurm
jobs: 100
local-cores: 1
# A job that is cancelled, pre-empted or out of time goes on from its last checkpoint.
retries: 10
rerun-incomplete: true
keep-going: true
latency-wait: 60
# With sacct, a cancelled job hangs the run, and so does a cluster without accounting.
slurm-status-command: squeue
