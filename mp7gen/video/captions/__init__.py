"""Broadcast captions: CEA-608, CEA-708 and teletext, from packets or caption files to subtitle tracks."""
