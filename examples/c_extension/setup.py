from setuptools import Extension, setup

import cymedoids

setup(
    ext_modules=[
        Extension("representatives", ["representatives.c"], include_dirs=[cymedoids.get_include()])
    ],
)
