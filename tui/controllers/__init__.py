"""The app's state and logic, without widgets. Tabs compose these, and receive their results as messages."""
