"""Interval patterns: from readings to transactions, frequent patterns and their summary."""

from ._mining import mine
from ._patterns import Pattern, Patterns
from ._summarize import SummarySearch, search_summaries, summarize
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
