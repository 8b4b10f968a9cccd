"""The command line. Each command parses its options, calls `Study`, and prints the result.

A command imports what it needs only when it runs, so that --help stays quick.
"""
