"""The methods by name, the default first."""

from mapro_core.search.context import Method
from mapro_core.search.methods.direct import DIRECT
from mapro_core.search.methods.evolution import EVOPROMPT, PROMPTBREEDER
from mapro_core.search.methods.mapro import MAPRO
from mapro_core.search.methods.paper import PAPER
from mapro_core.search.methods.tpe import TPE

METHODS: dict[str, Method] = {
    "mapro": MAPRO,
    "paper": PAPER,
    "direct": DIRECT,
    "tpe": TPE,
    "evoprompt": EVOPROMPT,
    "promptbreeder": PROMPTBREEDER,
}
