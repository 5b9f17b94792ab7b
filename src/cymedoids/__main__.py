"""`python -m cymedoids` is the `cymedoids` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
