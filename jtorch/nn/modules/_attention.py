"""Multi-head attention."""

from __future__ import annotations

from typing import Any

from jtorch import Tensor
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch.backends import mha
from jtorch.nn import functional as F
from jtorch.nn import init
from jtorch.nn.modules.linear import NonDynamicallyQuantizableLinear
from jtorch.nn.modules.module import Module
from jtorch.nn.parameter import (
    Parameter,
    _empty_parameter,
)


class MultiheadAttention(Module):
    """Projects queries, keys and values into `num_heads` heads, attends, and joins the heads.

    Inputs are `(length, batch, features)`, `(batch, length, features)` with `batch_first`, or
    unbatched. `kdim` and `vdim` are the features of keys and values, if not `embed_dim`.
    """

    # Pickled modules name this class by PyTorch's path.
    __module__ = "jtorch.nn.modules.activation"
    _qkv_same_embed_dim, batch_first = True, False  # Old pickles lack them.

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        sizes = f"got embed_dim={embed_dim} and num_heads={num_heads}"
        if embed_dim <= 0 or num_heads <= 0:
            raise ValueError(f"embed_dim and num_heads must be greater than 0, {sizes}")
        if embed_dim % num_heads:
            raise AssertionError(f"embed_dim must be divisible by num_heads, {sizes}")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim = embed_dim if kdim is None else kdim
        self.vdim = embed_dim if vdim is None else vdim
        self.dropout, self.batch_first, self.add_zero_attn = dropout, batch_first, add_zero_attn
        self._qkv_same_embed_dim = is_packed = self.kdim == self.vdim == embed_dim

        def parameter(is_wanted: bool, *shape: int) -> Parameter | None:
            return _empty_parameter(shape, device, dtype) if is_wanted else None

        self.register_parameter("in_proj_weight", parameter(is_packed, 3 * embed_dim, embed_dim))
        for role, features in zip("qkv", (embed_dim, self.kdim, self.vdim)):
            self.register_parameter(
                f"{role}_proj_weight", parameter(not is_packed, embed_dim, features)
            )
        self.register_parameter("in_proj_bias", parameter(bias, 3 * embed_dim))
        self.out_proj = NonDynamicallyQuantizableLinear(embed_dim, embed_dim, bias, device, dtype)
        self.bias_k = parameter(add_bias_kv, 1, 1, embed_dim)
        self.bias_v = parameter(add_bias_kv, 1, 1, embed_dim)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for fill, names in (
            (
                init.xavier_uniform_,
                ("in_proj_weight", "q_proj_weight", "k_proj_weight", "v_proj_weight"),
            ),
            (init.xavier_normal_, ("bias_k", "bias_v")),
        ):
            for name in names:
                if (tensor := getattr(self, name)) is not None:
                    fill(tensor)
        if self.in_proj_bias is not None:
            init.zeros_(self.in_proj_bias)
            init.zeros_(self.out_proj.bias)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """Return the output and, if `need_weights`, the attention weights.

        True in a boolean mask forbids a position; a floating-point mask is added to the scores.
        """
        is_transposed = self.batch_first and query.dim() == 3
        if is_transposed:
            # Inputs that are one tensor must stay so, to be projected by one product.
            views = {id(tensor): tensor for tensor in (query, key, value)}
            views = {identity: tensor.transpose(0, 1) for identity, tensor in views.items()}
            query, key, value = views[id(query)], views[id(key)], views[id(value)]
        separate: dict[str, Any] = {}
        if not self._qkv_same_embed_dim:
            names = ("q_proj_weight", "k_proj_weight", "v_proj_weight")
            separate = {name: getattr(self, name) for name in names}
        output, weights = F.multi_head_attention_forward(
            query,
            key,
            value,
            self.embed_dim,
            self.num_heads,
            self.in_proj_weight,
            self.in_proj_bias,
            self.bias_k,
            self.bias_v,
            self.add_zero_attn,
            self.dropout,
            self.out_proj.weight,
            self.out_proj.bias,
            training=self.training,
            key_padding_mask=key_padding_mask,
            need_weights=need_weights,
            attn_mask=attn_mask,
            use_separate_proj_weight=bool(separate),
            average_attn_weights=average_attn_weights,
            is_causal=is_causal,
            **separate,
        )
        if is_transposed:
            output = output.transpose(0, 1)
            if query is key is value and self._infers_batch_first(
                output, key_padding_mask, attn_mask
            ):
                output = output.contiguous()
        return output, weights

    def _infers_batch_first(self, output: Tensor, *masks: Tensor | None) -> bool:
        """Return whether PyTorch's self-attention would take its path for inference."""
        return not (
            self.training
            or output.requires_grad
            or self.num_heads % 2
            or self.in_proj_bias is None
            or self.bias_k is not None
            or self.add_zero_attn
            or any(mask is not None and mask.is_floating_point() for mask in masks)
            or not mha.get_fastpath_enabled()
        )


__all__ = ["MultiheadAttention"]
