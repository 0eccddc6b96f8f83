"""Minimum error entropy as a PyTorch loss. Needs the `torch` extra: pip install "entrofit[torch]"."""

from entrofit.torch.loss import MEELoss

__all__ = ["MEELoss"]
