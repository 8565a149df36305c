"""How many verdicts a machine can work on at once."""

import os

import psutil

WORKER_MEMORY = 3 << 30


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, psutil.virtual_memory().available // WORKER_MEMORY))
