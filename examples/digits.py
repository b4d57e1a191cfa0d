"""Train a small convolutional network on scikit-learn's digits, save it, and load it back."""

import argparse
from typing import NamedTuple

from sklearn.datasets import load_digits
from tqdm import trange

import jtorch as torch
from jtorch import nn
from jtorch.utils.data import DataLoader, Dataset, random_split


class Sample(NamedTuple):
    image: torch.Tensor
    label: torch.Tensor


class Digits(Dataset):
    def __init__(self):
        digits = load_digits()
        self.images = torch.tensor(digits.images / 16, dtype=torch.float32).unsqueeze(1)
        self.labels = torch.tensor(digits.target)

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        return Sample(self.images[index], self.labels[index])


def make_model():
    return nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(256, 64),
        nn.ReLU(),
        nn.Dropout(0.1),
        nn.Linear(64, 10),
    )


def train(model, loader, epochs, device):
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-3)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * len(loader))
    model.train()
    for _ in (progress := trange(epochs, desc="training", unit="epoch")):
        total = 0.0
        for batch in loader:
            optimizer.zero_grad()
            logits = model(batch.image.to(device))
            loss = nn.functional.cross_entropy(logits, batch.label.to(device))
            loss.backward()
            optimizer.step()
            scheduler.step()
            total += loss.item()
        progress.set_postfix(loss=total / len(loader))


@torch.no_grad()
def predict(model, images):
    return model.eval()(images).argmax(dim=1).cpu()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=25)
    parser.add_argument("--checkpoint", default="digits.pt")
    args = parser.parse_args()

    torch.manual_seed(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    train_set, test_set = random_split(Digits(), [0.8, 0.2])
    model = make_model().to(device)
    loader = DataLoader(train_set, batch_size=32, shuffle=True, drop_last=True)
    train(model, loader, args.epochs, device)

    (test,) = DataLoader(test_set, batch_size=len(test_set))
    predictions = predict(model, test.image.to(device))
    print(f"test accuracy on {device}: {(predictions == test.label).float().mean():.2%}")

    torch.save(model.state_dict(), args.checkpoint)
    restored = make_model()
    restored.load_state_dict(torch.load(args.checkpoint, map_location="cpu"))
    same = torch.equal(predict(restored, test.image), predictions)
    print(f"{args.checkpoint} reloaded on the CPU gives the same predictions: {same}")


if __name__ == "__main__":
    main()
