"""Replace a file all at once, so that a failure leaves the old one whole."""

import os
import shutil
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside the file and rename. Links are followed, and an existing file keeps its permissions."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        Path(path).write_bytes(content)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".entrofit-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)
