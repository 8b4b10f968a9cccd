"""Tables, YAML, templates and atomic writes. The only package that knows an encoding."""
