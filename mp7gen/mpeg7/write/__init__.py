"""Convert the model to MPEG-7 XML."""
