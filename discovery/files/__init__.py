"""Reading and writing files: tables, YAML, JSON and templates. All encodings are handled here."""
