"""`python -m mapro_core` is `mapro`."""

from mapro_core.cli.main import main

main()
