"""Train a model of which no process holds the whole. A stopped run resumes on any number of them.

python -m jtorch.distributed.run --nproc-per-node 3 examples/fsdp.py --steps 40
python -m jtorch.distributed.run --nproc-per-node 2 examples/fsdp.py --steps 80
"""

import argparse
from pathlib import Path

import jtorch as torch
import jtorch.distributed as dist
import jtorch.distributed.checkpoint as dcp
from jtorch import nn
from jtorch.distributed.fsdp import fully_shard

SYMBOLS, LENGTH = 11, 4
BATCH = 96  # Shared among the ranks, so that their number does not change the result.


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.layers = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x):
        return x + self.layers(x)


class Model(nn.Module):
    """Learns to give the greatest of some symbols."""

    def __init__(self, width, depth):
        super().__init__()
        self.embedding = nn.Embedding(SYMBOLS, width)
        self.blocks = nn.Sequential(*(Block(width) for _ in range(depth)))
        self.head = nn.Linear(width, SYMBOLS, bias=False)
        self.head.weight = self.embedding.weight

    def forward(self, symbols):
        return self.head(self.blocks(self.embedding(symbols).mean(1)))


def sharded_model(width, depth, mesh):
    """Build the model with no values, shard it, and only then give each shard its memory."""
    with torch.device("meta"):
        model = Model(width, depth)
    for block in model.blocks:
        fully_shard(block, mesh=mesh)
    fully_shard(model, mesh=mesh)
    model.to_empty(device=mesh.device_type)
    torch.manual_seed(0)
    for module in model.modules():
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=80)
    parser.add_argument("--save-every", type=int, default=20)
    parser.add_argument("--width", type=int, default=32)
    parser.add_argument("--depth", type=int, default=3)
    parser.add_argument("--checkpoint", type=Path, default="fsdp-checkpoint")
    args = parser.parse_args()

    dist.init_process_group()
    rank, ranks = dist.get_rank(), dist.get_world_size()
    mesh = dist.init_device_mesh("cuda" if torch.cuda.is_available() else "cpu", (ranks,))
    model = sharded_model(args.width, args.depth, mesh)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)

    state: dict = {"model": model, "optimizer": optimizer, "step": 0}
    if (args.checkpoint / "jtorch.json").exists():
        dcp.load(state, checkpoint_id=args.checkpoint)
        if rank == 0:
            print(f"resuming after step {state['step']} on {ranks} processes")

    saving = None
    for step in range(state["step"] + 1, args.steps + 1):
        generator = torch.Generator().manual_seed(step)
        symbols = torch.randint(SYMBOLS, (BATCH, LENGTH), generator=generator)[rank::ranks]
        symbols = symbols.to(mesh.device_type)
        loss = nn.functional.cross_entropy(model(symbols), symbols.amax(1))
        (loss * len(symbols) * ranks / BATCH).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step % args.save_every == 0 or step == args.steps:
            if saving is not None:
                saving.result()
            saving = dcp.async_save(state | {"step": step}, checkpoint_id=args.checkpoint)
            dist.all_reduce(total := loss.detach() * len(symbols) / BATCH)
            if rank == 0:
                print(f"step {step}: loss {total.item():.4f}")
    if saving is not None:
        saving.result()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
