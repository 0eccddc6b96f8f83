"""Minimum error entropy as a PyTorch loss. Needs the `torch` extra."""

from entrofit.torch.loss import MEELoss

__all__ = ["MEELoss"]
