"""The hybrid miner, which is the default: MapReduce on the outside, and Eclat or LCM inside.

- `plan` shares the items out among tasks, and chooses the jobs. Start there.
- `projections` gives a task the projections on its items, from memory or through the shuffle.
- `out_of_core` splits any projection that is too large for the task's memory.
- `search` drives the kernels, which `mrtool.mining.kernels.search` introduces.
"""
