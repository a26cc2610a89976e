"""What a learner keeps besides its table, in a form that can be drawn: a trace, a window, an episode, a model."""
