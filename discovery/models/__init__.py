"""Chat, embedding and entailment models behind small protocols."""
