"""Every registry, as data with lazy references. Nothing heavy is imported, so that a spec is checked at once."""
