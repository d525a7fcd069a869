"""Monitor profiles: size, viewing distance and luminance."""
