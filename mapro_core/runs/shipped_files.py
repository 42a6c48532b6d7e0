"""Where the app and the samples are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app" / "app.py").exists() else _PACKAGE.parent
SAMPLE_FOLDER = APP_FOLDER / "sample_graphs"
