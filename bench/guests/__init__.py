"""Peers that need a Python environment of their own, and so run in a process of their own.

NAME.yml describes the environment of the package NAME, which `./dev` installs in build/guest-NAME.
The modules here hold the functions that run there, one module for each family. They import their
peer on first use, and never askew. `bench.host` calls them.
"""
