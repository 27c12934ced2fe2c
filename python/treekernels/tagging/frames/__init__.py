"""An utterance's intent and slots."""
