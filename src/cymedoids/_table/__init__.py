"""The one reader of saved tables."""

from .errors import TableError
from .reading import read_batches, read_table
from .table import Table
from .words import Words

__all__ = ["Table", "TableError", "Words", "read_batches", "read_table"]
