"""Communication hooks that average a bucket, as it is or in 16 bits."""

from collections.abc import Callable
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch.distributed._buckets import GradBucket
from jtorch.distributed._collectives import all_reduce
from jtorch.distributed._groups import get_world_size
from jtorch.futures import Future

__all__ = [
    "allreduce_hook", "bf16_compress_hook", "bf16_compress_wrapper", "fp16_compress_hook",
    "fp16_compress_wrapper",
]  # fmt: skip

Hook = Callable[[Any, GradBucket], Future[Tensor]]


def allreduce_hook(process_group: Any, bucket: GradBucket) -> Future[Tensor]:
    """Average a bucket over a group, which None makes the default one."""
    share = bucket.buffer().div_(get_world_size(process_group))
    work: Any = all_reduce(share, group=process_group, async_op=True)
    return work.get_future().then(lambda future: future.value()[0])


def _compressing(hook: Hook, dtype: jtorch.dtype) -> Hook:
    def compressed(state: Any, bucket: GradBucket) -> Future[Tensor]:
        own = bucket.buffer().dtype
        bucket.set_buffer(bucket.buffer().to(dtype))
        return hook(state, bucket).then(lambda future: future.value().to(own))

    return compressed


def fp16_compress_wrapper(hook: Hook) -> Hook:
    """Return a hook that gives another one each bucket in float16."""
    return _compressing(hook, jtorch.float16)


def bf16_compress_wrapper(hook: Hook) -> Hook:
    """Return a hook that gives another one each bucket in bfloat16."""
    return _compressing(hook, jtorch.bfloat16)


def fp16_compress_hook(process_group: Any, bucket: GradBucket) -> Future[Tensor]:
    """Average a bucket in float16, which halves what is sent."""
    return fp16_compress_wrapper(allreduce_hook)(process_group, bucket)


def bf16_compress_hook(process_group: Any, bucket: GradBucket) -> Future[Tensor]:
    """Average a bucket in bfloat16, which halves what is sent."""
    return bf16_compress_wrapper(allreduce_hook)(process_group, bucket)
