"""Choosing the number of clusters."""

from cymedoids._choose_k.choice import KChoice
from cymedoids._choose_k.choose import choose_k

__all__ = ["KChoice", "choose_k"]
