"""Code that never repeats a shape, or runs only once, beside PyTorch eager."""

import random
import runpy
import subprocess
import sys
import time

import harness

FRESH_PROCESS = """
import {} as torch
nn = torch.nn
model = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
optimizer = torch.optim.Adam(model.parameters())
for _ in range(10):
    loss = nn.functional.cross_entropy(model(torch.randn(64, 784)), torch.randint(10, (64,)))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    loss.item()
"""
ONE_OFFS = [
    lambda torch, x, y: x + y,
    lambda torch, x, y: x * 2.5,
    lambda torch, x, y: x.exp(),
    lambda torch, x, y: x.relu(),
    lambda torch, x, y: x.sum(0),
    lambda torch, x, y: x.mean(),
    lambda torch, x, y: x.softmax(-1),
    lambda torch, x, y: x @ y.T,
    lambda torch, x, y: torch.cat([x, y]),
    lambda torch, x, y: torch.where(x > 0, x, y),
    lambda torch, x, y: x.argmax(1),
    lambda torch, x, y: x.sort().values,
    lambda torch, x, y: x.cumsum(1),
    lambda torch, x, y: x[1:, ::2].abs(),
    lambda torch, x, y: x.std(1),
    lambda torch, x, y: x.clamp(-1, 1),
]


def gpt_class(torch):
    if torch.__name__ == "jtorch":
        torch.install_as_torch()
    return runpy.run_path(str(harness.ROOT / "examples/char_gpt.py"))["GPT"]


def ragged_training(torch, earlier_steps):
    """Return the mean time of 40 steps on distinct lengths."""

    def step(length):
        tokens = torch.randint(500, (16, length + 1))
        logits = model(tokens[:, :-1]).flatten(0, 1)
        loss = torch.nn.functional.cross_entropy(logits, tokens[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()

    model = gpt_class(torch)(500, 128, layers=2, width=128, heads=4)
    optimizer = torch.optim.AdamW(model.parameters())
    step(9), step(10)
    rng = random.Random(0)
    for _ in range(earlier_steps):
        step(rng.randrange(11, 100))
    lengths = rng.sample(range(11, 100), 40)
    return harness.seconds(lambda: [step(length) for length in lengths], 1, 0) / len(lengths)


def decoding(torch, earlier_runs):
    def decode(model, prompt, count):
        return list(model.generate(torch.arange(prompt).view(1, -1), count, lambda x: x.argmax()))

    gpt = gpt_class(torch)
    decode(gpt(50, 16, layers=1, width=30, heads=3), 7, 4)
    model = gpt(8192, 128, layers=6, width=768, heads=12)
    return harness.seconds(lambda: decode(model, 8, 64), 1, earlier_runs)


def one_off_ops(torch):
    def run(pairs):
        for x, y in pairs:
            for function in ONE_OFFS:
                function(torch, x, y).numpy()

    shapes = [(rows, columns) for rows in range(3, 33) for columns in range(3, 33)]
    random.Random(0).shuffle(shapes)
    pairs = [(torch.randn(shape), torch.randn(shape)) for shape in [(37, 41), *shapes[:300]]]
    run(pairs[:1])
    return harness.seconds(lambda: run(pairs[1:]), 1, 0) / 300 / len(ONE_OFFS)


def first_use(torch):
    x, y = torch.randn(5, 7), torch.randn(5, 7)
    times = [harness.seconds(lambda f=f: f(torch, x, y).numpy(), 1, 0) for f in ONE_OFFS]
    return sorted(times)[len(times) // 2]


def scalar_loop(torch):
    def loop():
        state = torch.tensor([0.1, 0.0])
        for _ in range(2000):
            state = (state * 0.99 + 0.01).tanh()
            state[0].item()

    return harness.seconds(loop) / 2000


def fresh_process(torch):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", FRESH_PROCESS.format(torch.__name__)], check=True)
    return time.perf_counter() - start


def row_writes(torch):
    def write(count):
        for row in range(count):
            table[row * 7] = row
        table[0, 0].item()

    table = torch.ones(100_000, 1000)
    write(1)
    return harness.seconds(lambda: write(1000), 1, 0)


harness.main(
    {
        "A ragged transformer step, on the first 40 lengths": lambda t: ragged_training(t, 0),
        "A ragged transformer step, after 1,000 others": lambda t: ragged_training(t, 1000),
        "Decoding 64 tokens, the first time": lambda torch: decoding(torch, 0),
        "Decoding 64 tokens, the second time": lambda torch: decoding(torch, 1),
        "A one-off op on a small new shape, read at once": one_off_ops,
        "The first use of a common op, at the median": first_use,
        "A turn of a scalar loop": scalar_loop,
        "A fresh process that trains an MLP for 10 steps": fresh_process,
        "1,000 row writes into a 400 MB tensor": row_writes,
    }
)
