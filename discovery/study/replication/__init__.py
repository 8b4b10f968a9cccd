"""The replication package: what `export` adds to a benchmark, and the command that checks it."""
