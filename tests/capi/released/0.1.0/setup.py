from setuptools import Extension, setup

setup(name="old_caller", ext_modules=[Extension("old_caller", ["old_caller.c"])])
