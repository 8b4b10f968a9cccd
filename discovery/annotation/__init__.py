"""Answers and their store, the formats that go out and come back, and model annotators."""
