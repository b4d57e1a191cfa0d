"""A user's program with a mistake on each marked line. A needless mark is an error too."""

import jtorch as torch
import jtorch.nn.functional as F
from jtorch import Tensor, nn
from jtorch.utils.data import DataLoader


def misspelt_names(x: Tensor) -> None:
    torch.zeors(3)  # type: ignore[attr-defined]
    x.rehsape(3)  # type: ignore[attr-defined]
    x.T.rehsape(3)  # type: ignore[attr-defined]
    nn.Lienar(2, 3)  # type: ignore[attr-defined]
    F.rleu(x)  # type: ignore[attr-defined]
    torch.optim.Adma([x])  # type: ignore[attr-defined]
    torch.cuda.is_avaliable()  # type: ignore[attr-defined]
    torch.utils.data.Dataloader([x])  # type: ignore[attr-defined]
    torch.autograd.gard(x, x)  # type: ignore[attr-defined]
    torch.distributed.get_rnak()  # type: ignore[attr-defined]
    torch.jit.scirpt(x)  # type: ignore[attr-defined]
    nn.utils.clip_grad_nrom_([x], 1.0)  # type: ignore[attr-defined]
    print(x.max(1).value)  # type: ignore[attr-defined]


def wrong_arguments(x: Tensor) -> None:
    torch.zeros(3, dtype="float32")  # type: ignore[arg-type]
    torch.zeros(3, require_grad=True)  # type: ignore[call-arg]
    torch.ones(2.5)  # type: ignore[arg-type]
    torch.randint(0, 5, 3)  # type: ignore[call-overload]
    torch.cat(x, x)  # type: ignore[call-overload]
    torch.where(x > 0, x)  # type: ignore[call-overload]
    x.reshape(x.size(0) / 2, -1)  # type: ignore[arg-type]
    x.sum(dims=0)  # type: ignore[call-overload]
    x.sum(dim=0, axis=0)  # type: ignore[call-overload]
    x.unsqueeze()  # type: ignore[call-overload]
    x.to(1.5)  # type: ignore[arg-type]
    nn.Linear(3)  # type: ignore[call-arg]
    nn.LSTM(3, 4, batch_frist=True)  # type: ignore[call-arg]
    nn.Sequential([nn.ReLU()])  # type: ignore[call-overload]
    DataLoader([x], batchsize=2)  # type: ignore[call-arg]


def wrong_results(x: Tensor) -> None:
    x.shape()  # type: ignore[operator]
    len(x.shape[0])  # type: ignore[arg-type]
    x.size[0]  # type: ignore[index]
    x.grad.zero_()  # type: ignore[union-attr]
    x.max(1).mean()  # type: ignore[attr-defined]
    torch.exp(x.sort())  # type: ignore[arg-type]
    x.sum().item().backward()  # type: ignore[union-attr]


@torch.no_grad()
def evaluate(model: nn.Linear, x: Tensor) -> Tensor:
    return model(x)


def wrong_training(model: nn.Linear, x: Tensor) -> None:
    model(x, x)  # type: ignore[call-arg]
    model([1.0, 2.0])  # type: ignore[arg-type]
    model(x).bakward()  # type: ignore[attr-defined]
    evaluate(model)  # type: ignore[call-arg]
    torch.optim.SGD(model.parameters, lr=0.1)  # type: ignore[arg-type]
    torch.optim.Adam(model.parameters(), learning_rate=0.1)  # type: ignore[call-arg]
    torch.optim.Adam(model.parameters()).zero_grads()  # type: ignore[attr-defined]
