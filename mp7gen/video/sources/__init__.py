"""Find the files, or parts of files, that form one video: image sequences, disc titles and spanned takes.

Importing `media_source` or `source_resolution` does not load PyAV.
"""
