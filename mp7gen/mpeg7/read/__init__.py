"""Convert MPEG-7 XML, written by mp7gen or by another tool, to the model."""
