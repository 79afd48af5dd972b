"""mrtool beside its peers: `make bench`. The method is in docs/internals/benchmarks.md."""
