"""The C interface. Compiled extensions look for `capsule` here, so its place never changes."""

from cymedoids._capi.functions import capsule

__all__ = ["capsule"]
