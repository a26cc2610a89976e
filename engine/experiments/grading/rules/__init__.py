"""The update rules, restated so that each covers its valid variants and its common mistakes."""
