"""Read, write and validate descriptions as MPEG-7 XML."""
