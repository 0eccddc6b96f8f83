"""What went into the network's last linear layer, read from the autograd graph.

A loss is not given X, yet only X can show that the noise depends on it. Any bias that the network could
take on is linear in these activations, so they stand in for X.
"""

from torch import Tensor

MOST_NODES = 12
MOST_COLUMNS = 32
# Where a linear layer, with and without a bias, keeps its input for the backward pass.
SAVED_INPUT = {"AddmmBackward0": "_saved_mat1", "MmBackward0": "_saved_self", "MvBackward0": "_saved_self"}


def last_layer_inputs(prediction: Tensor, rows: int) -> Tensor | None:
    """Some of the columns, or None if no linear layer with this many rows lies close to the output."""
    nodes = [prediction.grad_fn]
    for position, node in enumerate(nodes):
        if position == MOST_NODES:
            break
        if node is None:
            continue
        if (name := SAVED_INPUT.get(node.name())) is not None:
            try:
                saved = getattr(node, name)
            except RuntimeError:  # a backward pass has already freed it
                return None
            if saved is not None and not saved.is_sparse and len(saved) == rows:
                return saved.detach()[:, :: -(-saved.shape[1] // MOST_COLUMNS)]
        nodes += [parent for parent, _ in node.next_functions]
    return None
