"""Learning from records: learners, uncertainty, support and the model file."""
