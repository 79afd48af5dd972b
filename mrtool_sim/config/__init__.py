"""The input: clusters and jobs, as JSON with the field names of MRSim."""
