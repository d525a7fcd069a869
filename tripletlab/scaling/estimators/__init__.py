"""The scaling algorithms as scikit-learn estimators, one to a file."""
