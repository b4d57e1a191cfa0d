"""The training and inference loops that the workloads share."""

import torch


def endlessly(batches):
    while True:
        yield from batches


def training(model, loss_of, batches, device, compile, lr=1e-3):
    """Return a step that trains on the next batch and reads its loss."""
    model = compile(model.to(device))
    optimizer = torch.optim.AdamW(model.parameters(), lr=lr)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.999)
    batches = endlessly(batches)

    def step():
        batch = [tensor.to(device) for tensor in next(batches)]
        optimizer.zero_grad()
        loss = loss_of(model, *batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        scheduler.step()
        return loss.item()

    return step


def inference(model, loss_of, batches, device, compile):
    """Return a step that evaluates the next batch and reads its loss."""
    model = compile(model.to(device).eval())
    batches = endlessly(batches)

    @torch.no_grad()
    def step():
        return loss_of(model, *[tensor.to(device) for tensor in next(batches)]).item()

    return step


def classification_loss(model, inputs, labels):
    return torch.nn.functional.cross_entropy(model(inputs), labels)


def labelled(shape, classes, count=64):
    """Return batches of noise, labelled by which of its first features is greatest."""
    inputs = [torch.randn(shape) for _ in range(count)]
    return [(x, x.flatten(1)[:, :classes].argmax(1)) for x in inputs]
