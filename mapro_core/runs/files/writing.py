"""Writing files whole, and over nothing unless asked."""

from mapro_core.files import check_writable, write_files

__all__ = ["check_writable", "write_files"]
