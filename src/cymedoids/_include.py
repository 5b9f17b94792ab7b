"""`get_include`: where C extensions find the header."""

import os


def get_include() -> str:
    """Return the folder of `cymedoids.h`, for the `include_dirs` of a C or Cython extension.

    >>> os.listdir(get_include())
    ['cymedoids.h']
    """
    return os.path.join(os.path.dirname(os.path.abspath(__file__)), "include")
