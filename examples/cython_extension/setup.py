"""With cymedoids, Cython and setuptools installed: pip install --no-build-isolation ."""

from Cython.Build import cythonize
from setuptools import Extension, setup

import cymedoids

setup(
    name="headings",
    ext_modules=cythonize(
        [Extension("headings", ["headings.pyx"], include_dirs=[cymedoids.get_include()])]
    ),
)
