"""The bundled worlds and lessons: data only."""
