"""Processors, disks and links, each shared in time among those who use it."""
