"""The `writing` pass: OCR of on-screen text, such as captions, slates, intertitles, slides and credits."""

BUNDLED_OCR_MODEL = "rapidocr"  # selects the models that the rapidocr package includes
