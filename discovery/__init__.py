"""Find the dimensions that people argue along, and measure what one stance label loses."""

__version__ = "1.0.0"
