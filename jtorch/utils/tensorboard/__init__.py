"""Logs for TensorBoard, written by the tensorboardX package, which must be installed."""

from jtorch.utils.tensorboard.writer import FileWriter, SummaryWriter

__all__ = ["FileWriter", "SummaryWriter"]
