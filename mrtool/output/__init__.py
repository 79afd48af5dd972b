"""Everything that a user sees of a run: files, tables on a terminal, reports and notes.

- `writers` turns results, suggestions, predictions and small documents into the bytes of a file.
- `terminal` draws results on a screen, and `html` makes reports for a browser.
- `messages` words the notes that a run prints on stderr.
- `formats` chooses a writer, and `delivery` and `destination` take its bytes to a path or a stream.
"""
