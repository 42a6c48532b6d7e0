from mapro_core.search.at_once import price

__all__ = ["price"]
