"""The figures' style sheets. Each stands beside the module that writes its HTML."""

from importlib.resources import files


def style_sheets(*paths: str) -> str:
    return "\n".join(files(__package__).joinpath(path).read_text(encoding="utf-8") for path in paths)
