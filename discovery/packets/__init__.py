"""Annotation packets: allocating texts, writing each format, and checking returned answers."""
