"""The methods by name, the default first."""

from mapro_core.search.context import Method
from mapro_core.search.methods.mapro import MAPRO
from mapro_core.search.methods.paper import PAPER

METHODS: dict[str, Method] = {"mapro": MAPRO, "paper": PAPER}
