"""Parse text subtitles: SubRip, WebVTT, ASS, TTML and EBU STL."""
