"""The relation between two marked spans of a sentence."""
