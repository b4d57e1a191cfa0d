"""Train a classifier of spirals on several processes. A stopped run resumes on any number of them.

python -m jtorch.distributed.run --nproc-per-node 2 examples/ddp.py
"""

import argparse
import math
from pathlib import Path

import jtorch as torch
import jtorch.distributed as dist
import jtorch.distributed.checkpoint as dcp
from jtorch import nn
from jtorch.nn.parallel import DistributedDataParallel
from jtorch.utils.data import DataLoader, DistributedSampler, TensorDataset

ARMS = 3
BATCH = 96  # Shared among the ranks, so that their number does not change the result.


def spirals(count):
    labels, radii = torch.arange(count) % ARMS, 0.2 + 2 * torch.rand(count)
    angles = 2 * math.pi * labels / ARMS + 2 * radii + 0.2 * torch.randn(count)
    return radii[:, None] * torch.stack([angles.cos(), angles.sin()], dim=1), labels


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--checkpoint", type=Path, default="ddp-checkpoint")
    args = parser.parse_args()

    dist.init_process_group()
    rank, ranks = dist.get_rank(), dist.get_world_size()
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", dist.get_node_local_rank(0) % torch.cuda.device_count())

    torch.manual_seed(0)
    train_set, (test_points, test_labels) = TensorDataset(*spirals(960)), spirals(300)
    sampler = DistributedSampler(train_set)
    loader = DataLoader(train_set, BATCH // ranks, sampler=sampler)
    model = nn.Sequential(
        nn.Linear(2, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, ARMS)
    ).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)

    state: dict = {"model": model, "optimizer": optimizer, "epoch": 0}
    if (args.checkpoint / "jtorch.json").exists():
        dcp.load(state, checkpoint_id=args.checkpoint)
        if rank == 0:
            print(f"resuming after epoch {state['epoch']} on {ranks} processes")

    replica = DistributedDataParallel(model)
    for epoch in range(state["epoch"] + 1, args.epochs + 1):
        sampler.set_epoch(epoch)
        total = torch.zeros((), device=device)
        for points, labels in loader:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(replica(points.to(device)), labels.to(device))
            loss.backward()
            optimizer.step()
            total += loss.detach()
        dist.all_reduce(total, dist.ReduceOp.AVG)
        dcp.save(state | {"epoch": epoch}, checkpoint_id=args.checkpoint)
        if rank == 0:
            with torch.no_grad():
                right = model(test_points.to(device)).argmax(1).cpu() == test_labels
            mean, accuracy = total.item() / len(loader), right.float().mean()
            print(f"epoch {epoch}: loss {mean:.4f}, test accuracy {accuracy:.1%}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
