"""The errors that the app and the commands print without a traceback."""


class MaproError(Exception):
    """A failure outside the input, such as a refused key or a full disk. Commands exit with 1."""


class InputError(MaproError):
    """Something the user can fix. The message names the cause, the place and the remedy. Commands exit with 2."""


class DamagedRunError(InputError):
    """What is stored of one run cannot be read. The rest of the workspace is sound."""

    def __init__(self, run: str) -> None:
        super().__init__(f"Run {run} is damaged and cannot be read. To remove it: mapro delete {run} --yes")
