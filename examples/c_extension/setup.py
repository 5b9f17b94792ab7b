"""With cymedoids and setuptools installed: pip install --no-build-isolation ."""

from setuptools import Extension, setup

import cymedoids

setup(
    name="representatives",
    ext_modules=[
        Extension("representatives", ["representatives.c"], include_dirs=[cymedoids.get_include()])
    ],
)
