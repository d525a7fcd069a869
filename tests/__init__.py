"""A regular package, or the ``tests`` that some eye tracker plugins install would hide it."""
