"""Runs the checks of sharding on any number of ranks: `SCRIPT FOLDER [PATTERN ...]`."""

import datetime
import sys

import checkpoint_checks
import dtensor_checks
import fsdp_checks
import torch.distributed as dist
from ranks import run_checks

dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=180))
for module in (dtensor_checks, fsdp_checks, checkpoint_checks):
    run_checks(vars(module), "|".join(sys.argv[2:]))
dist.destroy_process_group()
