import runpy
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

from entrofit.torch import MEELoss  # noqa: E402

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "neural_network.py"))


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)


def fitted(network, loss, X, y, steps=400, rate=0.05):
    optimizer = torch.optim.Adam(network.parameters(), lr=rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for _ in range(steps):
        optimizer.zero_grad()
        loss(network(X), y).backward()
        optimizer.step()
        schedule.step()
    return network(X).detach()[:, 0]


@pytest.mark.parametrize(
    ("noise", "peers", "ratio"),
    [
        ("Gaussian", ["MSE"], 1.1),
        ("skewed", ["MSE", "Huber"], 0.7),
        ("two-mode", ["MSE", "Huber"], 0.5),
        ("skewed, spread follows X", ["MSE"], 1.1),
    ],
)
def test_the_example(noise, peers, ratio):
    errors = {
        name: EXAMPLE["trained_error"](EXAMPLE["LOSSES"][name](), EXAMPLE["NOISES"][noise], seed=0)
        for name in ["MEE", *peers]
    }
    assert errors.pop("MEE") < ratio * min(errors.values())


@pytest.mark.parametrize("options", [{}, {"bandwidth": 1.0}, {"bandwidth": 1.0, "order": 1}])
def test_a_far_level_is_learnt(options):
    X = torch.randn(1000, 2)
    y = 100 + X[:, 0] + torch.empty(1000).exponential_() - 1
    prediction = fitted(torch.nn.Linear(2, 1), MEELoss(**options), X, y, rate=2.0)
    assert prediction.mean().item() == pytest.approx(y.mean().item(), abs=0.01)
    assert (prediction - 100 - X[:, 0]).std() < 0.06


def test_gross_outliers_do_not_move_the_level():
    X = torch.randn(1000, 2)
    y = X[:, 0] + 0.3 * torch.randn(1000) + 50 * (torch.rand(1000) < 0.1)
    assert (fitted(torch.nn.Linear(2, 1), MEELoss(), X, y) - X[:, 0]).square().mean() < 0.002


def test_a_rare_large_effect_is_learnt_and_not_set_aside():
    X = torch.stack([torch.randn(1000), (torch.rand(1000) < 0.03).float()], dim=1)
    network = torch.nn.Linear(2, 1)
    fitted(network, MEELoss(), X, X[:, 0] + 20 * X[:, 1] + 0.1 * torch.randn(1000), rate=0.3)
    assert network.weight[0, 1].item() == pytest.approx(20, abs=0.1)


def test_a_target_that_is_mostly_zero_keeps_its_mean():
    X = torch.randn(1000, 1)
    y = torch.round(X[:, 0] - 0.3 + torch.randn(1000) / 2).clamp(min=0)
    expected = fitted(torch.nn.Linear(1, 1), torch.nn.MSELoss(), X, y[:, None])
    assert (fitted(torch.nn.Linear(1, 1), MEELoss(), X, y) - expected).abs().max() < 0.02
