"""The compiled inner loops of learning and predicting.

Kernels take flat arrays. Where a docstring speaks of a matrix, the caller passes a contiguous NumPy
matrix and the kernel sees its rows one after another.
"""
