"""Discovery with a large model, hosted or in a chatbot, which answers in JSON."""
