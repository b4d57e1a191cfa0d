import os

import jax
import pytest

import jtorch as torch
from jtorch._engine.engine import engine
from jtorch._engine.program_cache import ProgramCache
from jtorch._engine.xla_backend import disk_cache
from tests.helpers import script


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("JTORCH_CACHE_DIR", str(tmp_path))
    return lambda: sorted(tmp_path.glob("programs/*"))


def compute(size=5):
    engine.programs = ProgramCache()  # As in a new process.
    with torch.engine.mode("fused"):
        assert (torch.ones(size) * 3).square().sum().item() == 9 * size


def test_a_program_is_stored_privately_and_not_compiled_again(entries, monkeypatch):
    compute()
    (entry,) = entries()
    assert not (entry.stat().st_mode | entry.parent.stat().st_mode) & 0o077
    monkeypatch.setattr(jax.stages.Lowered, "compile", None)
    monkeypatch.setattr("jtorch._engine.xla_backend.program.rewrite", None)  # Nor lowered.
    compute()
    assert jax.config.jax_compilation_cache_dir is None


@pytest.mark.parametrize("damage", [lambda b: b[:99], lambda b: b[:-9] + b"x" * 9, lambda b: b""])
def test_a_damaged_entry_is_replaced(entries, damage):
    compute()
    (entry,) = entries()
    entry.write_bytes(damaged := damage(entry.read_bytes()))
    compute()
    assert entry.read_bytes() != damaged


def test_an_entry_under_the_wrong_name_is_not_run(entries):
    compute(5), compute(6)
    first, second = entries()
    second.write_bytes(first.read_bytes())
    compute(5), compute(6)


def test_a_folder_that_others_can_write_to_is_not_used(entries, tmp_path):
    (tmp_path / "programs").mkdir()
    (tmp_path / "programs").chmod(0o777)
    compute()
    assert not entries()


def test_a_home_that_cannot_be_written_only_costs_the_compile(monkeypatch):
    monkeypatch.setenv("JTORCH_CACHE_DIR", os.devnull)
    compute()


def test_the_oldest_entries_go_when_the_cache_is_full(entries, monkeypatch):
    compute(2)
    (oldest,) = entries()
    monkeypatch.setattr(disk_cache, "_MAX_BYTES", oldest.stat().st_size * 2)
    for size in range(3, 8):
        compute(size)
    assert oldest not in entries() and len(entries()) <= 3


def test_programs_that_differ_only_in_an_unused_input_are_told_apart(entries):
    first, second = torch.tensor([1.0, 2]), torch.tensor([3.0, 4])

    def doubled(position, *tensors):
        return torch.interop.from_jax_function(lambda *arrays: 2 * arrays[position])(*tensors)

    with torch.engine.mode("fused"):
        assert doubled(0, first, second).tolist() == [2, 4]
        assert doubled(1, first, second).tolist() == [6, 8]
        assert doubled(0, first, torch.ones(3)).tolist() == [2, 4]


def test_static_arguments_and_settings_are_part_of_the_key(entries):
    def result(power):
        engine.programs = ProgramCache()
        with torch.engine.mode("fused"):
            found = (torch.tensor([3, 4]) / 1).norm(power)
            return found.item(), found.dtype

    assert [result(1), result(2), result(1)] == [(each, torch.float32) for each in (7, 5, 7)]
    torch.set_default_dtype(torch.float64)
    try:
        assert result(2) == (5, torch.float64)
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_new_process_runs_stored_programs_that_call_libraries(tmp_path):
    program = """
        A = torch.tensor([[2.0, 1], [1, 3]])
        with torch.engine.mode("fused"):
            for solve in (torch.linalg.inv, torch.linalg.eigvalsh, torch.fft.rfft):
                print(solve(A).tolist())
        """
    cache = tmp_path / "cache"
    first = script(tmp_path, program, JTORCH_CACHE_DIR=str(cache))
    stored = {*cache.glob("programs/*")}
    assert script(tmp_path, program, JTORCH_CACHE_DIR=str(cache)) == first
    assert stored and {*cache.glob("programs/*")} == stored
