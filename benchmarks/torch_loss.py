"""MEELoss beside the usual way to write it, a matrix of all pairs of errors."""

import runpy
from collections.abc import Callable, Iterator
from pathlib import Path

import torch

from entrofit.torch import MEELoss

from .harness import Comparison

BANDWIDTH = 0.5
# Enough for the automatic bandwidth to be chosen afresh in every timed call, so that its cost counts.
STEPS = {256: 128, 8192: 8}


def pair_matrix_loss(prediction: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    errors = (target - prediction) / (BANDWIDTH * 2**0.5)
    return -torch.exp(-((errors[:, None] - errors[None, :]) ** 2)).mean().log()


def stepper(loss: Callable[..., torch.Tensor], rows: int) -> Callable[[], None]:
    """Forward and backward on fresh batches of skewed errors."""
    generator = torch.Generator().manual_seed(0)
    predictions = torch.randn(STEPS[rows], rows, generator=generator)
    targets = predictions + torch.empty_like(predictions).exponential_(generator=generator) - 1
    batches = [
        (row.clone().requires_grad_(), target) for row, target in zip(predictions, targets, strict=True)
    ]

    def steps() -> None:
        for prediction, target in batches:
            loss(prediction, target).backward()

    return steps


def comparisons(size: str) -> Iterator[Comparison]:
    rows = 256 if size == "small" else 8192
    for bandwidth in ("auto", BANDWIDTH):
        ours = stepper(MEELoss(bandwidth), rows)
        for _ in range(8):  # until the automatic kernel has narrowed
            ours()
        job = f"{STEPS[rows]} batches of {rows:,}, forward and backward, bandwidth={bandwidth}"
        yield Comparison(job, ours, "pair matrix", stepper(pair_matrix_loss, rows))


def accuracy() -> Iterator[str]:
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "neural_network.py"))
    yield from example["table"](example["NOISES"], seeds=range(5))
