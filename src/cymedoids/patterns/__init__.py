"""Interval patterns: from readings to transactions, frequent patterns and their summary."""

from ._mining import mine
from ._patterns import Patterns
from ._summary import Summary
from ._transactions import Transactions

__all__ = ["Patterns", "Summary", "Transactions", "mine"]
