"""`python -m coronaria`."""

from coronaria.cli import main

main()
