"""The full-text index: tokenisation, spelling keys, the stored blocks of tokens, and their SQL."""
