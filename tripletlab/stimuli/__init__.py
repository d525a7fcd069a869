"""What is shown: loading, manifests, procedural sets and lenses."""
