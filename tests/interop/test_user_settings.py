"""A user's JAX settings neither break jtorch nor are changed by it."""

import jax
import numpy as np
import pytest

import jtorch as torch
from tests.helpers import script

SETTINGS = {
    "mesh": lambda: jax.set_mesh(jax.make_mesh((2,), ("x",), devices=jax.devices()[:2])),
    "no jit": jax.disable_jit,
    "transfer guard": lambda: jax.transfer_guard("disallow_explicit"),
}


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("setting", SETTINGS)
def test_a_step_runs_under_a_setting(setting, device):
    width = 20 + [*SETTINGS].index(setting)  # So that it is traced and compiled here.
    torch.cuda.is_available()
    with SETTINGS[setting](), torch.engine.mode("fused"):
        x = torch.tensor(np.ones((2, width), "float32")).to(device).requires_grad_()
        x.cumsum(1).logsumexp(0).sum().backward()
        np.testing.assert_allclose(x.grad.cpu()[0].numpy(), np.arange(width, 0, -1) / 2, 1e-5)
        assert torch.from_dlpack(torch.to_dlpack(x.grad)).device == x.device


@pytest.mark.parametrize("device", ["cpu", "cuda:1"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.int64])
def test_a_capsule_keeps_its_device_and_dtype(dtype, device):
    x = torch.tensor([1, 2, 4]).to(device, dtype)
    capsule = torch.to_dlpack(x)
    back = torch.from_dlpack(capsule)
    assert (back.device, back.dtype, back.tolist()) == (x.device, dtype, [1, 2, 4])
    with pytest.raises(RuntimeError, match="consumed once"):
        torch.from_dlpack(capsule)


def test_a_checkpoint_starts_jax_with_our_settings_and_a_cpu(tmp_path):
    program = """
        import os
        os.environ["JAX_PLATFORMS"] = "cuda"
        import jax, jtorch
        assert jax.config.jax_platforms == "cuda,cpu"
        jax.config.update("jax_platforms", "cpu")
        from jax._src import xla_bridge
        seen, start = [], xla_bridge._init_backend
        def watched(platform):
            seen.append(os.environ.get("XLA_PYTHON_CLIENT_PREALLOCATE"))
            return start(platform)
        xla_bridge._init_backend = watched
        jtorch.checkpoint.save({"x": jtorch.ones(2)}, "saved")
        assert seen == ["false"], seen
    """
    script(tmp_path, program, prelude="")
