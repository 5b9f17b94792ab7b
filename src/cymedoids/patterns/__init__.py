"""Interval patterns: from readings to transactions, frequent patterns and their summary."""

from ._mining import mine
from ._pattern import Pattern
from ._patterns import Patterns
from ._search import SummarySearch, search_summaries
from ._summarize import summarize
from ._summary import Summary
from ._transactions import Transactions

__all__ = [
    "Pattern",
    "Patterns",
    "Summary",
    "SummarySearch",
    "Transactions",
    "mine",
    "search_summaries",
    "summarize",
]
