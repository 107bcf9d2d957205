"""Sparse solvers. They know nothing of images."""
