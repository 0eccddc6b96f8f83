"""Fitted models as versioned JSON, with no pickle and no training rows."""

from entrofit.saving.atomic import write_atomically
from entrofit.saving.document import FORMAT_VERSION, MAX_BYTES, load, save

__all__ = ["FORMAT_VERSION", "MAX_BYTES", "load", "save", "write_atomically"]
