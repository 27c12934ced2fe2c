"""What fitted taggers answer with. Nothing here imports scikit-learn or SciPy."""
