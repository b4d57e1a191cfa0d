"""Train a character-level GPT on a text file, and sample from it.

This is a plain PyTorch script. Run it with `python -m jtorch examples/char_gpt.py [FILE]`.
"""

import argparse
from pathlib import Path
from pydoc_data.topics import topics

import torch
import torch.nn.functional as F
from torch import nn


class Block(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x, cache=None):
        batch, length, width = x.shape
        parts = self.qkv(self.attention_norm(x)).split(width, dim=2)
        q, k, v = (part.view(batch, length, self.heads, -1).transpose(1, 2) for part in parts)
        if cache:
            k, v = torch.cat([cache[0], k], dim=2), torch.cat([cache[1], v], dim=2)
        if cache is not None:
            cache[:] = k, v
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=length > 1)
        x = x + self.mix(attended.transpose(1, 2).reshape(batch, length, width))
        return x + self.mlp(self.mlp_norm(x))


class GPT(nn.Module):
    def __init__(self, vocabulary, context, layers, width, heads):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocabulary, width), nn.Embedding(context, width)
        self.blocks = nn.ModuleList(Block(width, heads) for _ in range(layers))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, vocabulary, bias=False)

    def forward(self, tokens, start=0, caches=None):
        positions = torch.arange(start, start + tokens.size(1), device=tokens.device)
        x = self.tokens(tokens) + self.positions(positions)
        for index, block in enumerate(self.blocks):
            x = block(x, caches and caches[index])
        return self.head(self.norm(x))

    @torch.no_grad()
    def generate(self, prompt, count, choose):
        """Yield `count` more tokens, each picked from its logits by `choose`."""
        caches, start = [[] for _ in self.blocks], 0
        for _ in range(count):
            logits = self(prompt, start, caches)[:, -1]
            start, prompt = start + prompt.size(1), choose(logits).view(1, 1)
            yield prompt.item()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="by default, Python's own help texts")
    parser.add_argument("--steps", type=int, default=1000)
    args = parser.parse_args()

    text = args.file.read_text(encoding="utf-8") if args.file else "".join(topics.values())
    alphabet = sorted(set(text))
    codes = {character: code for code, character in enumerate(alphabet)}
    data = torch.tensor([codes[character] for character in text])
    device = "cuda" if torch.cuda.is_available() else "cpu"
    context = min(64, len(data) - 1)

    torch.manual_seed(0)
    model = GPT(len(alphabet), context, layers=4, width=128, heads=4).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, args.steps)
    for step in range(args.steps):
        starts = torch.randint(len(data) - context, (12, 1))
        batch = data[starts + torch.arange(context + 1)].to(device)
        loss = F.cross_entropy(model(batch[:, :-1]).flatten(0, 1), batch[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        scheduler.step()
        if step % 100 == 0 or step == args.steps - 1:
            print(f"step {step}: loss {loss.item():.3f}")

    prompt = data[:1].view(1, 1).to(device)
    sample = model.generate(prompt, context, lambda logits: logits.softmax(-1).multinomial(1))
    print("".join(alphabet[code] for code in sample))


if __name__ == "__main__":
    main()
