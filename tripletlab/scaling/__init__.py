"""From answers to scales: responses, losses, the optimiser and the estimators."""
