"""Parse, call, print. Commands import the rest when they run, so that --help stays quick."""
