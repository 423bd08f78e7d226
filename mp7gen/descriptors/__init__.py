"""MPEG-7's visual descriptors, with the arithmetic of ISO's reference software. Images are 8-bit RGB."""
