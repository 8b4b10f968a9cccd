"""`python -m discovery`, which is the same as the `discovery` command."""

from discovery.cli.app import main

main()
