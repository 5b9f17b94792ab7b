from Cython.Build import cythonize
from setuptools import Extension, setup

import cymedoids

setup(
    ext_modules=cythonize(
        [Extension("headings", ["headings.pyx"], include_dirs=[cymedoids.get_include()])]
    ),
)
