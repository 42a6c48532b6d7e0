from tests.cli.conftest import mapro, server

__all__ = ["mapro", "server"]
