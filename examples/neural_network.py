"""Train one small network with MSE, Huber and MEE losses, under several kinds of noise.

Prints each network's mean squared distance from the true function. Needs the `torch` extra.
"""

from collections.abc import Callable, Iterable, Iterator

import torch
from torch import Tensor, nn

from entrofit.torch import MEELoss

ROWS, BATCH, EPOCHS = 4096, 256, 80

# Each has mean 0 and, but for the last two, a standard deviation near 0.5.
NOISES: dict[str, Callable[[Tensor], Tensor]] = {
    "Gaussian": lambda X: 0.5 * torch.randn(len(X)),
    "skewed": lambda X: 0.5 * (torch.empty(len(X)).exponential_() - 1),
    "two-mode": lambda X: 0.5 * torch.randn(len(X)).sign() + 0.15 * torch.randn(len(X)),
    "skewed, spread follows X": lambda X: 0.3 * (1.7 + X[:, 2]) * (torch.empty(len(X)).exponential_() - 1),
    "Cauchy": lambda X: 0.5 * torch.empty(len(X)).cauchy_(),
}
LOSSES: dict[str, Callable[[], nn.Module]] = {
    "MSE": nn.MSELoss,
    "Huber": lambda: nn.HuberLoss(delta=0.67),  # the usual 1.345 standard deviations
    "MEE": MEELoss,
}


def truth(X: Tensor) -> Tensor:
    return torch.sin(2 * X[:, 0]) + 0.5 * X[:, 1] ** 2


def trained_error(loss: nn.Module, noise: Callable[[Tensor], Tensor], seed: int) -> float:
    """The same seed gives every loss the same data, starting weights and batches."""
    torch.manual_seed(seed)
    X, unseen = 3 * torch.rand(2, ROWS, 3) - 1.5
    y = truth(X) + noise(X)
    network = nn.Sequential(nn.Linear(3, 32), nn.Tanh(), nn.Linear(32, 1))
    optimizer = torch.optim.Adam(network.parameters(), lr=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    for _ in range(EPOCHS):
        for rows in torch.randperm(ROWS).split(BATCH):
            optimizer.zero_grad()
            loss(network(X[rows])[:, 0], y[rows]).backward()
            optimizer.step()
        schedule.step()
    with torch.no_grad():
        return float((network(unseen)[:, 0] - truth(unseen)).square().mean())


def table(noises: Iterable[str], seeds: range) -> Iterator[str]:
    yield f"| Noise | {' | '.join(LOSSES)} |"
    yield "|---|" + "--:|" * len(LOSSES)
    for noise in noises:
        totals = [
            sum(trained_error(loss(), NOISES[noise], seed) for seed in seeds) for loss in LOSSES.values()
        ]
        yield f"| {noise} | " + " | ".join(f"{total / len(seeds):.4f}" for total in totals) + " |"


if __name__ == "__main__":
    torch.set_num_threads(1)
    for line in table(NOISES, seeds=range(1)):
        print(line, flush=True)
