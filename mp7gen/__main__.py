"""Entry point for `python -m mp7gen`."""

from mp7gen.cli import main

if __name__ == "__main__":
    main()
