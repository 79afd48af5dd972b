"""Files on this machine's disks, and on storage that a cluster shares.

Other code uses `files.FileSystem`, which takes paths and URIs alike (`locations`). It passes each
call to a `base.Storage`, which is either the `disk` or a `remote` store. `scratch` makes and
removes a run's temporary folder.
"""
