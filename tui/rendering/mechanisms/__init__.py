"""A learner's trace, window, episode, model or second table, in the update pane and in the help."""
