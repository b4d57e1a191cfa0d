import importlib.util
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not importlib.util.find_spec("accelerate"), reason="needs accelerate"),
]

SETTINGS = {
    "sharded": ("--fsdp_state_dict_type=SHARDED_STATE_DICT --mixed_precision=no", 1e-4),
    "full": (
        "--fsdp_state_dict_type=FULL_STATE_DICT --fsdp_activation_checkpointing=true "
        "--fsdp_cpu_ram_efficient_loading=false --mixed_precision=bf16",
        2e-3,
    ),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_accelerate_launches_trains_and_resumes_with_fsdp2(python, port, tmp_path, name):
    flags, tolerance = SETTINGS[name]
    launch = python(
        *["-m", "jtorch", "-m", "accelerate.commands.launch", "--use_fsdp", "--fsdp_version=2"],
        *["--num_processes=2", "--main_process_ip=127.0.0.1", f"--main_process_port={port}"],
        *["--fsdp_auto_wrap_policy=TRANSFORMER_BASED_WRAP", *flags.split()],
        *[Path(__file__).with_name("accelerated.py"), tmp_path / "state", tolerance],
        HF_HOME=tmp_path,
        HF_HUB_OFFLINE=1,
        HF_HUB_DISABLE_TELEMETRY=1,
    )
    status, output = launch.finish()
    assert status == 0 and "equals one process" in output, output
