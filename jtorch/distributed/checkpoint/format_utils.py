"""Converting between a checkpoint directory and a single file, in one process."""

import jtorch
from jtorch.distributed.checkpoint._arguments import Path


def dcp_to_torch_save(dcp_checkpoint_dir: Path, torch_save_path: Path) -> None:
    """Write what a directory holds, with every tensor whole, as a file that `load` reads."""
    jtorch.save(jtorch.load(dcp_checkpoint_dir, "cpu"), torch_save_path)


def torch_save_to_dcp(torch_save_path: Path, dcp_checkpoint_dir: Path) -> None:
    """Write what a file holds as a checkpoint directory."""
    jtorch.checkpoint.save(jtorch.load(torch_save_path, "cpu"), dcp_checkpoint_dir)
