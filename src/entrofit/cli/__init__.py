"""The `entrofit` command. Nothing slow is imported until a command needs it, so that help is instant."""

from entrofit.cli.app import main

__all__ = ["main"]
