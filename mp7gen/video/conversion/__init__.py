"""Convert decoded frames: cropping, rotation, scaling, colour conversion and tone mapping."""
