"""Reading a file that cannot be streamed, if the memory budget can hold it once it is parsed."""

from mrtool.engine.storage.files import FileSystem
from mrtool.errors import LimitError
from mrtool.readers.sources import InputFile
from mrtool.sizes import MIB, format_size

_MEMORY_PER_FILE_BYTE = 16
_MEMORY_PER_UNZIPPED_BYTE = 4
_UNBUDGETED_BYTES = 32 * MIB  # so that a small file can be read under any budget


def read_whole(
    source: InputFile, files: FileSystem, memory_bytes: int, remedy: str, unzipped_bytes: int = 0
) -> bytes:
    """Return the bytes of an unpacked file, or raise a `LimitError` that ends with a remedy."""
    with files.open(source.path) as file:
        parsed_bytes = max(
            file.size() * _MEMORY_PER_FILE_BYTE, unzipped_bytes * _MEMORY_PER_UNZIPPED_BYTE
        )
        needed_bytes = parsed_bytes - _UNBUDGETED_BYTES
        if needed_bytes > memory_bytes:
            raise LimitError(
                f"{source.name} must be read whole, which --memory {format_size(memory_bytes)} is "
                f"too small for; give at least {format_size(needed_bytes)}, or {remedy}"
            )
        return bytes(file.read())
