"""A package of kernels that lets the tests call the helpers and primitives of `mrtool.jit`."""
