"""Dialogs that open over the app."""
