import copy
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch")

from torch.testing import assert_close  # noqa: E402
from torch.utils.checkpoint import checkpoint  # noqa: E402

from entrofit.torch import MEELoss  # noqa: E402


def batch(*shape, seed=0):
    generator = torch.Generator().manual_seed(seed)
    prediction = torch.randn(shape, generator=generator, dtype=torch.float64)
    target = prediction + torch.empty_like(prediction).exponential_(generator=generator)
    return prediction.requires_grad_(), target


def with_gradient(loss, prediction, *rest):
    value = loss(prediction, *rest)
    return value.detach(), torch.autograd.grad(value, prediction)[0]


def narrowed(*shape, **options):
    loss = MEELoss(**options)
    for seed in range(64):
        loss(*batch(1024, *shape, seed=seed)).backward()
    return loss


def by_definition(prediction, target, bandwidth, order):
    errors = target - prediction
    if order == 2:
        pairs = torch.distributions.Normal(errors[:, None], bandwidth).log_prob(errors).exp()
        power = pairs.mean() ** -2 / (4 * math.pi)
    else:
        grid = torch.arange(-10, 25, 0.01, dtype=torch.float64)
        kernels = torch.distributions.Normal(errors[:, None], bandwidth / math.sqrt(2))
        density = kernels.log_prob(grid).exp().mean(0) + 1e-300
        power = torch.exp(-0.02 * (density * density.log()).sum()) / (2 * math.pi * math.e)
    return power - bandwidth**2 / 2 + errors.mean() ** 2


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("bandwidth", [0.1, 0.5, 2.0])
def test_value_and_gradient_match_the_definition(bandwidth, order):
    prediction, target = batch(100)
    expected = with_gradient(by_definition, prediction, target, bandwidth, order)
    assert_close(
        with_gradient(MEELoss(bandwidth, order=order), prediction, target), expected, atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("bandwidth", [0.3, math.inf, "auto"])
def test_gradcheck(bandwidth, order):
    prediction, target = batch(24, 2)
    weight, loss = torch.linspace(0, 2, 24), MEELoss(bandwidth, order=order)
    assert torch.autograd.gradcheck(lambda *pair: loss(*pair, weight), (prediction, target.requires_grad_()))


def test_gradcheck_with_a_narrowed_kernel_and_outliers():
    loss = narrowed().eval()
    assert loss.bandwidth_[0] < 0.3
    prediction, target = batch(40)
    target[:3] += torch.tensor([5, 100, -100])
    assert torch.autograd.gradcheck(loss, (prediction, target))


def test_infinite_bandwidth_is_the_mean_squared_error():
    pair = batch(50, 3)
    assert_close(with_gradient(MEELoss(math.inf), *pair), with_gradient(torch.nn.MSELoss(), *pair))


@pytest.mark.parametrize("order", [1, 2])
def test_gaussian_errors_cost_their_mean_square(order):
    errors = 1 + 3 * torch.randn(100_000, generator=torch.Generator().manual_seed(0))
    assert MEELoss(1.0, order=order)(errors, 0 * errors).item() == pytest.approx(10, rel=0.02)


@pytest.mark.parametrize("shapes", [((64, 1), (64,)), ((64,), (64, 1)), ((8, 8, 1), (8, 8, 1))])
def test_a_trailing_dimension_of_one_does_not_broadcast(shapes):
    prediction, target = batch(64)
    value, gradient = with_gradient(MEELoss(), prediction.reshape(shapes[0]), target.reshape(shapes[1]))
    assert gradient.shape == shapes[0]
    assert_close((value, gradient.flatten()), with_gradient(MEELoss(), prediction, target))


@pytest.mark.parametrize("shapes", [((64, 2), (64,)), ((64,), (1, 64)), ((64, 1), (64, 2)), ((64,), (32,))])
def test_other_shapes_are_refused(shapes):
    with pytest.raises(ValueError, match="input has shape"):
        MEELoss()(*map(torch.zeros, shapes))


def test_outputs_are_averaged_and_have_their_own_kernels():
    prediction, target = batch(200, 2)
    each = [MEELoss(0.4)(prediction[:, column], target[:, column]) for column in (0, 1)]
    assert_close(MEELoss(0.4)(prediction, target), sum(each) / 2)
    loss, units = MEELoss(), torch.tensor([1, 1000])
    for seed in range(64):
        loss(*(units * part for part in batch(1024, 2, seed=seed))).backward()
    assert 400 < loss.bandwidth_[1] / loss.bandwidth_[0] < 2500


@given(st.lists(st.integers(0, 3), min_size=20, max_size=20).filter(any), st.sampled_from([1, 2]))
def test_weights_count_as_repeated_rows(counts, order):
    counts, loss = torch.tensor(counts), MEELoss(0.5, order=order)
    prediction, target = batch(20)
    repeated = loss(prediction.repeat_interleave(counts), target.repeat_interleave(counts))
    assert_close(loss(prediction, target, counts), repeated, atol=1e-4, rtol=1e-4)


@given(st.integers(-30, 30))
def test_the_automatic_loss_follows_the_units(power):
    (prediction, target), unit = batch(200), 2.0**power
    assert_close(MEELoss()(unit * prediction, unit * target) / unit**2, MEELoss()(prediction, target))


def test_a_weight_of_zero_masks_a_missing_target():
    prediction, target = batch(60, 2)
    target[5, 1] = math.nan
    value, gradient = with_gradient(MEELoss(), prediction, target, target.isfinite())
    assert value.isfinite()
    assert gradient[5, 1] == 0 != gradient[5, 0]
    assert MEELoss()(prediction, target, torch.zeros(60)) == 0
    with pytest.raises(ValueError, match="nan at row 5, output 1"):
        MEELoss()(prediction, target)


@pytest.mark.parametrize("weight", [torch.ones(3), torch.ones(30, 3), -torch.ones(30), torch.ones(30) / 0])
def test_bad_weights_are_refused(weight):
    for shape in ((30,), (30, 2)):
        with pytest.raises(ValueError, match="weight"):
            MEELoss()(*batch(*shape), weight)


def test_an_overflowed_prediction_gives_nan_and_spoils_nothing():
    loss, (prediction, target) = narrowed(), batch(100)
    before = loss(prediction, target)
    value, gradient = with_gradient(loss, prediction * math.inf, target)
    assert value.isnan()
    assert gradient.isnan().all()
    assert loss(prediction, target) == before


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_low_precision(dtype):
    prediction, target = (part.to(dtype) for part in batch(100))
    value, gradient = with_gradient(MEELoss(0.5), prediction, target)
    assert (value.dtype, gradient.dtype) == (torch.float32, dtype)
    exact, slopes = with_gradient(MEELoss(0.5), prediction.double(), target.double())
    assert_close((value, gradient), (exact.float(), slopes.to(dtype)))


@pytest.mark.parametrize("rows", [1, 2, 100])
def test_equal_errors_cost_their_square(rows):
    value, gradient = with_gradient(MEELoss(), torch.zeros(rows, requires_grad=True), torch.full((rows,), 3))
    assert value == 9
    assert_close(gradient, torch.full((rows,), -6 / rows))


def test_only_backpropagated_batches_move_the_bandwidth():
    loss = narrowed()
    before, frozen = loss.bandwidth_, copy.deepcopy(loss).eval()
    for seed in range(80):
        prediction, target = (100 * part for part in batch(1024, seed=seed))
        loss(prediction, target)
        frozen(prediction, target).backward()
    assert loss.bandwidth_ == frozen.bandwidth_ == before
    for seed in range(80):
        loss(*(100 * part for part in batch(1024, seed=seed))).backward()
    assert 40 < loss.bandwidth_[0] / before[0] < 250


@pytest.mark.parametrize("decimals", [2, 9])
def test_rounded_targets_and_repeated_epochs_still_allow_a_narrow_kernel(decimals):
    loss, (prediction, target) = MEELoss(), batch(2048)
    target = target.detach().round(decimals=decimals)
    for epoch in range(60):
        for rows in torch.randperm(2048, generator=torch.Generator().manual_seed(epoch)).split(512):
            loss(prediction[rows], target[rows]).backward()
    assert 0.01 <= loss.bandwidth_[0] < 0.3


def test_given_features_reveal_a_spread_that_follows_them():
    blind, told = MEELoss(), MEELoss()
    for seed in range(64):
        prediction, target = batch(1024, seed=seed)
        x = torch.linspace(0.5, 2, 1024)
        target = (prediction + x * (target - prediction - 1)).detach()
        blind(prediction, target).backward()
        told(prediction, target, features=x).backward()
    assert blind.bandwidth_[0] < told.bandwidth_[0] == math.inf


@pytest.mark.parametrize("kind", ["plain", "no bias", "frozen head", "checkpointed", "sequence"])
def test_networks_of_several_kinds_train_and_can_be_scored_again_afterwards(kind):
    torch.manual_seed(0)
    head = torch.nn.Linear(8, 1, bias=kind != "no bias").requires_grad_(kind != "frozen head")
    network = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.ReLU(inplace=True), head)
    X = torch.randn((8, 16, 3) if kind == "sequence" else (128, 3))
    prediction = checkpoint(network, X, use_reentrant=False) if kind == "checkpointed" else network(X)
    target = torch.randn_like(prediction)
    value = MEELoss()(prediction, target)
    value.backward()
    assert network[0].weight.grad.abs().sum() > 0
    assert MEELoss()(prediction, target).item() == pytest.approx(value.item(), rel=0.1)


def test_inside_a_compiled_step_and_under_autocast():
    torch.manual_seed(0)
    network, X, y = torch.nn.Linear(3, 1), torch.randn(64, 3), torch.randn(64)
    loss = MEELoss()
    expected = loss(network(X), y)
    assert_close(torch.compile(lambda X: loss(network(X), y), backend="eager")(X), expected)
    with torch.autocast("cpu"):
        value = loss(network(X), y)
    value.backward()
    assert_close(value, expected, rtol=0.05, atol=0)


@pytest.mark.parametrize("option", [{"bandwidth": -1}, {"bandwidth": "wide"}, {"order": 3}])
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        MEELoss(**option)
