"""The loss module: checks its tensors, and passes them to the engine and back."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from entrofit.entropy import Kernel
from entrofit.online import KernelRequest
from entrofit.runtime import Floats
from entrofit.torch.last_layer import last_layer_inputs
from entrofit.torch.objective import Objective
from entrofit.torch.tuning import Batch, Tuner


class MEELoss(torch.nn.Module):
    """Minimum error entropy in place of `torch.nn.MSELoss`, in O(batch) time and memory.

    The value is on the scale of the mean squared error, and equals it for Gaussian errors. It includes
    the squared mean error, so a network trained with it predicts the conditional mean.

    Parameters
    ----------
    bandwidth : "auto" or float, default "auto"
        The kernel width h. "auto" follows the errors of the batches that were backpropagated, narrows only
        while they look independent of the inputs, and sets gross outliers aside. A number is in the units
        of the target, and makes the loss a fixed function of every row. `inf` is the mean squared error.
    order : "auto", 1 or 2, default "auto"
        1 is Shannon's entropy and 2 Rényi's. "auto" takes the more precise, or 2 at a given bandwidth.

    Attributes
    ----------
    bandwidth_, order_ : tuple, one for each output
        The kernels in use. Empty before the first call.
    """

    def __init__(self, bandwidth: float | str = "auto", *, order: int | str = "auto") -> None:
        super().__init__()
        self._request = KernelRequest(bandwidth, order)
        self._tuners: dict[int, Tuner] = {}
        self._outputs = 0

    @torch.compiler.disable
    def forward(
        self, input: Tensor, target: Tensor, weight: Tensor | None = None, *, features: Tensor | None = None
    ) -> Tensor:
        """The loss, averaged over the outputs.

        Parameters
        ----------
        input, target : Tensor of shape (rows,) or (..., outputs)
            With more than two dimensions, all but the last count as rows. (rows, 1) matches (rows,).
        weight : Tensor, optional
            One for each row or each element, not negative. Where it is 0, the target may be NaN.
        features : Tensor of shape (..., columns), optional
            What "auto" tests the errors against. By default, the inputs of the network's last linear layer.
        """
        shorter, shape = sorted((input.shape, target.shape), key=len)
        if shape not in (shorter, (*shorter, 1)):
            raise ValueError(f"input has shape {tuple(input.shape)}, but target has {tuple(target.shape)}.")
        if not input.numel():
            raise ValueError(f"The batch is empty: its shape is {tuple(shape)}.")
        outputs = shape[-1] if len(shape) > 1 else 1
        if outputs != self._outputs:
            self._outputs, self._tuners = outputs, {}
        targets = _array(target, "target").reshape(-1, outputs)
        errors = targets - _array(input, "input").reshape(-1, outputs)
        weights = None if weight is None else _weights(weight, shape, len(errors))
        if features is None and self._wants_features(len(errors)):
            features = last_layer_inputs(input, len(errors))
        value, gradient, batches = self._evaluate(errors, targets, weights, _features(features, len(errors)))

        def learn() -> None:
            while batches:
                tuner, batch = batches.pop()
                tuner.observe(batch)

        return _Precomputed.apply(input, target, value, gradient, learn)

    def _wants_features(self, rows: int) -> bool:
        listening = not self._tuners or any(tuner.listens(rows) for tuner in self._tuners.values())
        return listening and self.training and self._request.bandwidth == "auto"

    def _evaluate(
        self, errors: Floats, targets: Floats, weights: Floats | None, features: Floats
    ) -> tuple[float, Floats, list[tuple[Tuner, Batch]]]:
        """The value, its derivative by the errors, and what the tuners are to learn from."""
        count, outputs = errors.shape
        value, gradient, batches = 0.0, np.zeros(errors.shape), []
        total = 0.0 if weights is None else float(weights.sum())
        for output in range(outputs):
            rows: Any = slice(None)
            if weights is None:
                shares, part = np.full(count, 1 / count), 1 / outputs
            elif len(rows := np.flatnonzero(weights[:, output])):
                shares = weights[rows, output]
                shares, part = shares / shares.sum(), float(shares.sum()) / total
            else:
                continue
            batch = Batch(errors[rows, output], targets[rows, output], shares, features[rows])
            if not np.isfinite(batch.errors).all():
                _refuse_targets(batch.targets, np.arange(count)[rows], output)
                # As other losses do, so that a gradient scaler can skip the step.
                return math.nan, np.full(errors.shape, math.nan), []
            if self._request.bandwidth == "auto":
                if output not in self._tuners:
                    self._tuners[output] = Tuner.starting_at(batch, self._request)
                if self.training:
                    batches.append((self._tuners[output], batch))
            loss, slopes = self._objective(output).evaluate(batch.errors, shares)
            value += part * loss
            gradient[rows, output] = part * slopes
        return value, gradient, batches

    def _objective(self, output: int) -> Objective:
        if output in self._tuners:
            return self._tuners[output].objective
        bandwidth, order = self._request.bandwidth, self._request.order
        return Objective(
            Kernel(math.inf if bandwidth == "auto" else float(bandwidth), 1 if order == 1 else 2)
        )

    @property
    def bandwidth_(self) -> tuple[float, ...]:
        return tuple(self._objective(output).kernel.bandwidth for output in range(self._outputs))

    @property
    def order_(self) -> tuple[int, ...]:
        return tuple(self._objective(output).kernel.order for output in range(self._outputs))

    def extra_repr(self) -> str:
        return f"bandwidth={self._request.bandwidth!r}, order={self._request.order!r}"


class _Precomputed(torch.autograd.Function):
    """Joins a value and its derivative by target - input to the graph.

    `learn` runs on the way back, so validation batches never move the bandwidth.
    """

    @staticmethod
    def forward(
        ctx: Any, input: Tensor, target: Tensor, value: float, gradient: Floats, learn: Callable[[], None]
    ) -> Tensor:
        ctx.gradient, ctx.learn = gradient, learn
        ctx.layouts = [(tensor.shape, tensor.dtype, tensor.device) for tensor in (input, target)]
        dtype = torch.promote_types(torch.result_type(input, target), torch.float32)
        return torch.scalar_tensor(value, dtype=dtype, device=input.device)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        ctx.learn()
        factor = upstream.item()
        slopes = [
            torch.from_numpy((sign * factor) * ctx.gradient.reshape(shape)).to(device, dtype)
            if needed
            else None
            for sign, (shape, dtype, device), needed in zip(
                (-1, 1), ctx.layouts, ctx.needs_input_grad, strict=False
            )
        ]
        return (*slopes, None, None, None)


def _array(tensor: Tensor, name: str) -> Floats:
    """A float64 copy on the host."""
    if tensor.is_complex():
        raise ValueError(f"{name} is complex. Pass torch.view_as_real of it.")
    # NumPy has no bfloat16.
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True).astype(np.float64)


def _weights(weight: Tensor, shape: torch.Size, rows: int) -> Floats:
    if weight.shape not in (shape, shape[:-1], (*shape[:-1], 1), (*shape, 1)) or weight.numel() < rows:
        raise ValueError(
            f"weight needs one number for each row or each element of shape {tuple(shape)}, "
            f"but its shape is {tuple(weight.shape)}."
        )
    if weight.requires_grad:
        raise ValueError("MEELoss has no derivative by the weights. Pass weight.detach().")
    weights = _array(weight, "weight").reshape(rows, -1)
    if not (weights.min() >= 0 and weights.max() < math.inf):
        raise ValueError("weight must be finite and not negative.")
    return np.broadcast_to(weights, (rows, shape.numel() // rows))


def _features(features: Tensor | None, rows: int) -> Floats:
    if features is None:
        return np.empty((rows, 0))
    if rows not in (features.shape[:-1].numel(), len(features)):
        raise ValueError(f"features has shape {tuple(features.shape)}, but the batch has {rows} rows.")
    return _array(features, "features").reshape(rows, -1)


def _refuse_targets(targets: Floats, rows: Any, output: int) -> None:
    if len(bad := np.flatnonzero(~np.isfinite(targets))):
        raise ValueError(
            f"target is {targets[bad[0]]} at row {rows[bad[0]]}, output {output}. "
            "Give a missing target the weight 0."
        )
