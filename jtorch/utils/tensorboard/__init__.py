"""Logs for TensorBoard, written by the tensorboardX package, which must be installed."""

from typing import TYPE_CHECKING

from jtorch.utils.tensorboard.writer import FileWriter, SummaryWriter

if TYPE_CHECKING:
    from jtorch.utils.tensorboard import summary as summary

__all__ = ["FileWriter", "SummaryWriter"]
