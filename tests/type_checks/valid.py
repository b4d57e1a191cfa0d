"""A user's program, in which a checker must find nothing wrong."""

import io
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import assert_type

import numpy as np

import jtorch as torch
import jtorch.nn.functional as F
from jtorch import Tensor, nn
from jtorch.utils.data import DataLoader, Dataset, TensorDataset

# Factories
x = torch.randn(4, 3, requires_grad=True)
assert_type(torch.zeros(2, 3, dtype=torch.long, device="cpu"), Tensor)
assert_type(torch.ones((2, np.int64(3)), dtype=float, device=x.device), Tensor)
assert_type(torch.full(x.shape, 0.5), Tensor)
assert_type(torch.arange(0, 1, 0.25), Tensor)
assert_type(torch.randint(5, (2,)), Tensor)
assert_type(torch.randint(low=1, high=5, size=[2], generator=torch.Generator()), Tensor)
assert_type(torch.tensor([[1.0, 2.0]]), Tensor)
assert_type(torch.from_numpy(np.ones(2)), Tensor)
assert_type(torch.FloatTensor([1, 2]), Tensor)
assert_type(x.new_zeros(x.size(0), 2), Tensor)

# Shapes
rows, columns = x.shape
assert_type(rows, int)
assert_type(x.shape, torch.Size)
assert_type(x.shape[-1], int)
assert_type(x.shape[1:], torch.Size)
assert_type(x.shape[:1] + (1, 3), torch.Size)  # noqa: RUF005
assert_type(x.size(), torch.Size)
assert_type(x.size(0), int)
assert_type(x.view(*x.shape[:-1], 1, -1).permute(2, 0, 1).reshape((3, 4)), Tensor)
assert_type(x.detach().view(torch.int32), Tensor)
assert_type(x.T, Tensor)
assert_type(x[0, None, ...], Tensor)
assert_type(x.split([1, 2], dim=1), tuple[Tensor, ...])
assert_type(torch.cat([x, x], dim=0), Tensor)

# Conversions
assert_type(x.to("cpu", torch.float64, non_blocking=True), Tensor)
assert_type(x.to(x).to(dtype=torch.half), Tensor)
assert_type(x.type(), str)
assert_type(x.type(torch.FloatTensor), Tensor)
assert_type(x.sum().item(), int | float)
assert_type(x.dtype, torch.dtype)
assert_type(x.device, torch.device)

# Ops whose result depends on their arguments
assert_type(x.max(), Tensor)
assert_type(x.max(x), Tensor)
assert_type(x.max(1), torch.return_types.max)
assert_type(x.max(1).values, Tensor)
assert_type(torch.min(x, dim=1, keepdim=True).indices, Tensor)
assert_type(x.median(), Tensor)
assert_type(x.median(0).values, Tensor)
assert_type(torch.sort(x, descending=True).indices, Tensor)
best, places = x.topk(2)
assert_type(places, Tensor)
assert_type(torch.linalg.qr(x.detach()).Q, Tensor)
assert_type(torch.where(x > 0, x, 0.0), Tensor)
assert_type(torch.where(x > 0), tuple[Tensor, ...])
assert_type(x.nonzero(), Tensor)
assert_type(x.nonzero(as_tuple=True), tuple[Tensor, ...])
assert_type(places.unique(), Tensor)
assert_type(F.max_pool1d(x, 2), Tensor)
assert_type(F.max_pool1d(x, 2, return_indices=True), tuple[Tensor, Tensor])
assert_type(torch.equal(x, x), bool)
assert_type(1 - x**2 / np.float32(2) @ x.mT, Tensor)
assert_type((x == 0) | ~(x < 1), Tensor)

# NumPy's keywords
assert_type(x.sum(axis=0), Tensor)
assert_type(x.mean(0, keepdims=True), Tensor)
assert_type(x.max(axis=1, keepdims=True).values, Tensor)
assert_type(torch.stack((x, x), axis=1), Tensor)

# Gradients
x.square().sum().backward()
assert x.grad is not None
assert_type(x.grad, Tensor)
assert_type(best.detach().grad, Tensor | None)
assert_type(torch.autograd.grad(x.sum(), x), tuple[Tensor, ...])


class Net(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(width))
        self.first = nn.Linear(3, width, device="cpu")
        self.blocks = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.head = nn.Sequential(OrderedDict(drop=nn.Dropout(), out=nn.Linear(width, 2)))
        self.register_buffer("shift", torch.zeros(width))

    def forward(self, x: Tensor, squash: bool = False) -> Tensor:
        x = self.first(x) * self.scale + self.shift
        for block in self.blocks:
            x = block(x)
        return self.head(x.tanh() if squash else x)


class Rows(Dataset[tuple[Tensor, int]]):
    def __len__(self) -> int:
        return len(x)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return x[index].detach(), index % 2


@torch.no_grad()
def predict(model: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
    return model(inputs).argmax(-1)


@torch.no_grad
def count(model: nn.Module) -> int:
    return sum(each.numel() for each in model.parameters())


# Modules
model = Net(4).to("cpu").train()
assert_type(model, Net)
assert_type(model(x, squash=True), Tensor)
assert_type(model.first(x), Tensor)
assert_type(model.scale, nn.Parameter)
assert_type(model.parameters(), Iterator[nn.Parameter])
assert_type(torch.compile(model, backend="eager")(x), Tensor)
assert_type(torch.jit.script(model)(x), Tensor)
assert_type(predict(model, x), Tensor)
assert_type(count(model), int)
steps, (hidden, cell) = nn.LSTM(3, 2, batch_first=True)(x)

# Training
optimizer = torch.optim.AdamW([{"params": model.parameters(), "lr": 0.1}], weight_decay=0)
schedule = torch.optim.lr_scheduler.StepLR(optimizer, 1)
assert_type(torch.optim.SGD(model.named_parameters(), lr=0.1), torch.optim.SGD)
assert_type(DataLoader(TensorDataset(x)), DataLoader[tuple[Tensor, ...]])
loader = DataLoader(Rows(), batch_size=4, shuffle=True)
total = 0.0
for inputs, labels in loader:
    loss = nn.CrossEntropyLoss()(model(inputs), labels)
    assert_type(loss, Tensor)
    optimizer.zero_grad()
    loss.backward()
    assert_type(nn.utils.clip_grad_norm_(model.parameters(), 1.0), Tensor)
    optimizer.step()
    schedule.step()
    total += loss.item()
with torch.no_grad(), torch.autocast("cpu", enabled=False):
    model.scale *= 0.5
    torch._foreach_mul_([model.scale], 2.0)
torch.save(model.state_dict(), io.BytesIO())
assert_type(torch.cuda.is_available() or torch.backends.mps.is_available(), bool)
