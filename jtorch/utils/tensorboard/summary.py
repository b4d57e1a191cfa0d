"""The records that loggers build themselves, and hand to a writer's `file_writer`."""

from tensorboardX.summary import hparams

__all__ = ["hparams"]
